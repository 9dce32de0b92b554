-- One row per field that holds values: their range, or their distinct texts.
SELECT
    field,
    min(number) AS lowest,
    max(number) AS highest,
    coalesce(list(DISTINCT text ORDER BY text) FILTER (text IS NOT NULL), []) AS texts
FROM patient_entries
WHERE condition = $condition
GROUP BY field
ORDER BY field;
