-- $source names a table or a registered frame.
INSERT INTO entries
SELECT consultation, field, number, text, $origin, $now
FROM query_table($source)
WHERE number IS NOT NULL OR text IS NOT NULL;
