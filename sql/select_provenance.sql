-- One row per consultation: when its first value was imported, and whether the app has added to it.
SELECT
    stored.id AS "@id", stored.patient, stored.date,
    min(recorded_at) FILTER (origin = 'import') AS "@imported_at",
    coalesce(bool_or(origin = 'app'), false) OR stored.id IN (SELECT consultation FROM decisions)
        AS "@has_app_entries"
FROM consultations AS stored
LEFT JOIN entries ON consultation = stored.id
WHERE condition = $condition
GROUP BY stored.id, stored.patient, stored.date;
