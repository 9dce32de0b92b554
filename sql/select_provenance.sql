-- One row per consultation: when its first value was imported, and whether the app has added to it.
SELECT
    id AS "@id", patient, date, imported_at AS "@imported_at",
    id IN (
        SELECT consultation FROM entries WHERE origin = 'app'
        UNION SELECT consultation FROM decisions
    ) AS "@has_app_entries"
FROM consultations
LEFT JOIN (
    SELECT consultation, min(recorded_at) AS imported_at
    FROM entries
    WHERE origin = 'import'
    GROUP BY consultation
) ON consultation = id
WHERE condition = $condition
ORDER BY patient, date NULLS FIRST;
