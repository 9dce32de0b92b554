-- Adds the rows of the registered frame `incoming` that are not stored yet.
INSERT INTO consultations (condition, patient, date)
SELECT $condition, incoming.patient, incoming.date::DATE
FROM incoming
ANTI JOIN consultations AS stored
    ON stored.condition = $condition
    AND stored.patient = incoming.patient
    AND stored.date IS NOT DISTINCT FROM incoming.date::DATE
ORDER BY incoming.patient, incoming.date;
