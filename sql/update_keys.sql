UPDATE consultations
SET patient = incoming.patient, date = incoming.date::DATE
FROM incoming
WHERE incoming.id = consultations.id;
