-- One row per consultation that the import added and that stays.
SELECT patient, date
FROM consultations
WHERE condition = $condition AND id BETWEEN $first AND $last
ORDER BY patient, date;
