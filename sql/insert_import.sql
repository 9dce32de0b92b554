INSERT INTO imports
SELECT $condition, $now, min(id), max(id), $version_before, $version_after
FROM (SELECT id FROM consultations WHERE condition = $condition ORDER BY id DESC LIMIT $added);
