INSERT INTO conditions (name, source) VALUES ($condition, $source)
ON CONFLICT (name) DO UPDATE SET source = excluded.source, revision = uuid();
