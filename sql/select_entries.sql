-- One row per known value of the given fields.
SELECT consultation, list_position($fields, field)::SMALLINT - 1 AS field, number, text
FROM patient_entries
WHERE condition = $condition
    AND ($patient IS NULL OR patient = $patient)
    AND list_contains($fields, field);
