-- One row per target and prerequisite, in the order of the file.
FROM curriculum ORDER BY rowid;
