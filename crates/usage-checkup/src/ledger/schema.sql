CREATE TABLE logs (
  id INTEGER PRIMARY KEY,
  root TEXT NOT NULL,
  path TEXT NOT NULL,
  stamp TEXT NOT NULL,  -- its length and times when it was last read
  born INTEGER NOT NULL,
  host TEXT NOT NULL,
  session TEXT NOT NULL,
  parent TEXT,
  is_subagent INTEGER NOT NULL,
  project TEXT NOT NULL,
  UNIQUE (root, path)
);

CREATE TABLE calls (
  key INTEGER PRIMARY KEY,
  log INTEGER NOT NULL REFERENCES logs,
  born INTEGER NOT NULL,
  counters INTEGER,
  at INTEGER NOT NULL,     -- milliseconds since 1970
  model TEXT NOT NULL,
  branch TEXT NOT NULL,
  payer INTEGER NOT NULL,  -- 0 main, 1 compaction, 2 advisor, 3 subagent
  flags INTEGER NOT NULL,  -- 1 after a prompt, 2 after a compaction, 4 US only, 8 fast, 16 ultrafast
  input INTEGER NOT NULL,
  cache_read INTEGER NOT NULL,
  write_short INTEGER NOT NULL,
  write_long INTEGER NOT NULL,
  output INTEGER NOT NULL,
  searches INTEGER NOT NULL,
  fetches INTEGER NOT NULL,
  outputs TEXT NOT NULL,   -- TOOL:BYTES, a line for each result before the call
  repeated INTEGER NOT NULL
);
