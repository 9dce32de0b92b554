-- One row per patient whose id may be one of the folded ids in the registered frame `incoming`.
-- Lower case is the folded form of all ids but those that match $irregular.
SELECT DISTINCT patient
FROM consultations
WHERE condition = $condition
    AND (lower(patient) IN (SELECT patient FROM incoming) OR regexp_matches(patient, $irregular));
