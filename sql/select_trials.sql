SELECT * EXCLUDE (condition) FROM trials WHERE condition = $condition
ORDER BY study, aspect, weeks, option, level;
