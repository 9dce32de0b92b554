INSERT INTO entries
SELECT consultation, field, number, text, $origin, $now
FROM staged
WHERE number IS NOT NULL OR text IS NOT NULL;
