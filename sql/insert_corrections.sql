INSERT INTO corrections
SELECT entries.*, $now
FROM entries
SEMI JOIN staged USING (consultation, field);
