-- Erasure finds a value by its consultation, so one that anything refers to must stay.
DELETE FROM consultations
WHERE condition = $condition AND id BETWEEN $first AND $last
    AND id NOT IN (
        SELECT consultation FROM entries
        UNION SELECT consultation FROM corrections
        UNION SELECT consultation FROM decisions
    );
