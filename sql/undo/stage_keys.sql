-- One row per consultation that gets its id and date back: those that no other has taken since.
CREATE OR REPLACE TEMPORARY TABLE restored_keys AS
SELECT earlier.id, earlier.condition, earlier.former_id AS patient, earlier.date
FROM earlier_keys AS earlier
ANTI JOIN consultations AS stored
    ON (stored.condition, stored.patient) = (earlier.condition, earlier.former_id)
    AND stored.date IS NOT DISTINCT FROM earlier.date
WHERE earlier.condition = $condition AND replaced_at = $moment
    AND earlier.id NOT IN (SELECT id FROM removed_consultations WHERE removed_at > $moment);
