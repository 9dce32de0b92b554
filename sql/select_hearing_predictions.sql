-- One row per examination and model.
SELECT patient, date, hearing_predictions.*
FROM hearing_predictions
JOIN consultations ON consultations.id = consultation
ORDER BY patient, date NULLS FIRST, model;
