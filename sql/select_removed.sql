-- One row per removed or moved consultation whose day is still free, the latest first.
SELECT removed.* EXCLUDE (condition)
FROM removed_consultations AS removed
ANTI JOIN consultations AS stored
    ON (stored.condition, stored.patient) = (removed.condition, removed.patient)
    AND stored.date IS NOT DISTINCT FROM removed.date
WHERE condition = $condition AND ($patient IS NULL OR patient = $patient)
ORDER BY removed_at DESC;
