INSERT INTO condition_versions
SELECT $condition, coalesce(max(number), 0) + 1, $source, $now, $account, $is_file
FROM condition_versions
WHERE condition = $condition;
