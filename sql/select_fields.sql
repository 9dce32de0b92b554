-- One row per field that has a value.
SELECT DISTINCT field FROM patient_entries WHERE condition = $condition ORDER BY field;
