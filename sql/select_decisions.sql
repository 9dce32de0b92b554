-- One row per decision of a patient, the latest first.
SELECT decisions.id, date, decisions.record
FROM decisions
JOIN consultations ON consultations.id = decisions.consultation
WHERE condition = $condition AND patient = $patient
ORDER BY date DESC, recorded_at DESC;
