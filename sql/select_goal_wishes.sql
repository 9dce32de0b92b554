-- One row per weighed domain and declined target of a child.
SELECT * EXCLUDE (condition) FROM goal_wishes ORDER BY ALL;
