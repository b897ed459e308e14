INSERT INTO calls VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)
ON CONFLICT DO UPDATE SET
  -- A main thread owns a call, and of those the oldest log: a fork has only a copy.
  log = iif((?8, ?3) < (payer, born), ?2, log),
  born = iif((?8, ?3) < (payer, born), ?3, born),
  payer = iif(?2 = log, ?8, min(payer, ?8)),
  -- The largest usage wins.
  input = iif(?10 + ?11 + ?12 + ?13 + ?14 > input + cache_read + write_short + write_long + output, ?10, input),
  cache_read = iif(?10 + ?11 + ?12 + ?13 + ?14 > input + cache_read + write_short + write_long + output, ?11, cache_read),
  write_short = iif(?10 + ?11 + ?12 + ?13 + ?14 > input + cache_read + write_short + write_long + output, ?12, write_short),
  write_long = iif(?10 + ?11 + ?12 + ?13 + ?14 > input + cache_read + write_short + write_long + output, ?13, write_long),
  output = iif(?10 + ?11 + ?12 + ?13 + ?14 > input + cache_read + write_short + write_long + output, ?14, output),
  searches = max(searches, ?15),
  fetches = max(fetches, ?16)
