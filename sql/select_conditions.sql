-- One row per stored condition.
SELECT name, source, revision::VARCHAR FROM conditions ORDER BY name;
