-- Adds the rows of the registered frame `incoming`.
INSERT INTO consultations (condition, patient, date)
SELECT $condition, patient, date::DATE
FROM incoming
ORDER BY patient, date
RETURNING id, patient, date;
