-- For the rows of the registered frame `incoming`: a consultation's id, and its patient from now on.
INSERT INTO earlier_keys
SELECT id, condition, incoming.patient, stored.patient, stored.date, $now
FROM consultations AS stored
JOIN incoming USING (id);
