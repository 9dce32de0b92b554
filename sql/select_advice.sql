-- One row per consultation at which a board's advice is recorded.
SELECT patient, date, text
FROM patient_entries
WHERE condition = $condition AND field = $field
ORDER BY patient, date;
