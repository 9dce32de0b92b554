-- One row per patient of a condition. A child can have a programme and no assessment.
-- With $form, only ids that may have that folded form, as in select_spellings.sql.
SELECT DISTINCT patient
FROM (
    SELECT condition, patient FROM consultations
    UNION ALL SELECT condition, patient FROM programmes
    UNION ALL SELECT condition, patient FROM goal_wishes
)
WHERE condition = $condition
    AND ($form IS NULL OR lower(patient) = $form OR regexp_matches(patient, $irregular));
