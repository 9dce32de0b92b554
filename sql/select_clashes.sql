-- One row per staged value that an entry made in the app keeps out.
SELECT patient, date, field, stored_value, coalesce(text, number::VARCHAR) AS offered_value
FROM staged
JOIN consultations ON consultations.id = staged.consultation
WHERE clashes
ORDER BY patient, date, field;
