CREATE TABLE logs (
  root TEXT NOT NULL,
  path TEXT NOT NULL,
  stamp TEXT NOT NULL,    -- its length and times when it was last read
  born INTEGER NOT NULL,  -- milliseconds since 1970
  host TEXT NOT NULL,
  session TEXT NOT NULL,
  parent TEXT,
  is_subagent INTEGER NOT NULL,
  project TEXT NOT NULL,
  calls BLOB NOT NULL,    -- see packed.rs
  UNIQUE (root, path)
);
