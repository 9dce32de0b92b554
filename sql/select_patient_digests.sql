-- One row per patient, with a number that changes with any of their values or days.
-- A hash of several values is hashed again, or else two values could trade places unseen.
SELECT patient, bit_xor(hash(hash(date, digest))) AS digest
FROM consultations
LEFT JOIN (
    SELECT consultation AS id, bit_xor(hash(hash(field, number, text))) AS digest
    FROM entries
    WHERE consultation IN (SELECT id FROM consultations WHERE condition = $condition)
    GROUP BY consultation
) USING (id)
WHERE condition = $condition
GROUP BY patient;
