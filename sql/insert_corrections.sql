INSERT INTO corrections
SELECT entries.*, $now
FROM entries
SEMI JOIN (FROM staged WHERE NOT clashes) USING (consultation, field);
