INSERT INTO trials BY NAME SELECT *, $condition AS condition, $now AS added_at FROM incoming;
