-- One row per consultation of the patients in the registered frame `incoming`.
SELECT id, patient, date
FROM consultations
WHERE condition = $condition AND patient IN (SELECT patient FROM incoming);
