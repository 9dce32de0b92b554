-- One row per replaced value of a patient, the latest first.
SELECT date, field, number, text, recorded_at, replaced_at
FROM corrections
JOIN consultations ON consultations.id = corrections.consultation
WHERE condition = $condition AND patient = $patient
ORDER BY replaced_at DESC, date, field;
