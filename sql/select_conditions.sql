-- One row per stored condition.
SELECT name, source, revision, patients, consultations FROM condition_sizes ORDER BY name;
