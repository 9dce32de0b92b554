INSERT INTO hearing_labels BY NAME SELECT *, $origin AS origin, $now AS recorded_at FROM incoming;
