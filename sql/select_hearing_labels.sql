-- One row per examination and expert, for one $patient or, with NULL, for all.
-- `is_outdated` marks a label whose examination no longer has the tests that it had then.
-- A file that only brings further tests outdates nothing.
WITH labels AS (
    FROM hearing_comparisons WHERE $patient IS NULL OR patient = $patient
),
history AS (
    SELECT consultation, field, number, text, recorded_at, replaced_at FROM corrections
    UNION ALL
    SELECT consultation, field, number, text, recorded_at, NULL FROM entries
),
seen AS (
    SELECT label.consultation, label.expert, history.field, history.number, history.text
    FROM labels AS label
    JOIN history USING (consultation)
    WHERE history.recorded_at <= label.recorded_at
        AND coalesce(history.replaced_at > label.recorded_at, true)
),
stored AS (
    SELECT
        label.consultation, label.expert, field, number, text,
        entries.origin = 'app' OR EXISTS (
            FROM corrections AS earlier
            WHERE earlier.consultation = entries.consultation AND earlier.field = entries.field
        ) AS is_edited
    FROM labels AS label
    JOIN entries USING (consultation)
),
outdated AS (
    SELECT DISTINCT consultation, expert, true AS is_outdated
    FROM seen
    FULL JOIN stored USING (consultation, expert, field)
    WHERE (seen.number IS DISTINCT FROM stored.number OR seen.text IS DISTINCT FROM stored.text)
        AND (seen.field IS NOT NULL OR stored.is_edited)
)
SELECT labels.*, coalesce(is_outdated, false) AS is_outdated
FROM labels
LEFT JOIN outdated USING (consultation, expert)
ORDER BY patient, date NULLS FIRST, expert;
