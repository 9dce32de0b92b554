-- Adds the rows of the registered frame `incoming` that are not stored yet, with their events.
INSERT INTO erasures BY NAME FROM incoming ANTI JOIN erasures USING (digest, stand_in);

INSERT INTO audit (happened_at, account, action, condition, patient)
SELECT min(erased_at), account, 'erased a patient', condition, stand_in
FROM erasures
ANTI JOIN audit
    ON audit.action = 'erased a patient'
    AND (audit.condition, audit.patient) = (erasures.condition, erasures.stand_in)
GROUP BY ALL;
