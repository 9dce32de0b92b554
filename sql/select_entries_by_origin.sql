-- One row per known value that came one way.
FROM patient_entries WHERE condition = $condition AND origin = $origin ORDER BY patient, date, field;
