DELETE FROM entries
WHERE origin = 'import' AND recorded_at = $moment
    AND consultation IN (
        SELECT id FROM consultations WHERE condition = $condition
        UNION SELECT id FROM removed_consultations WHERE condition = $condition
    );
