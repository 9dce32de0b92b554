-- One row per version of a condition, the first one first.
SELECT * EXCLUDE (condition) FROM condition_versions WHERE condition = $condition ORDER BY number;
