-- One row per consultation of a condition, or of one patient where $patient is not NULL.
SELECT id, patient, date
FROM consultations
WHERE condition = $condition AND ($patient IS NULL OR patient = $patient)
ORDER BY patient, date NULLS FIRST;
