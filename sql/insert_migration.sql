INSERT INTO migrations VALUES ($version, $now);
