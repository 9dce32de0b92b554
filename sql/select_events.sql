-- One row per event, as it is stored.
FROM audit ORDER BY happened_at;
