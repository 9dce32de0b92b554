-- One row per table of the store, with its columns.
SELECT table_name, list(column_name)
FROM duckdb_columns()
SEMI JOIN duckdb_tables() USING (table_oid)
WHERE database_name = current_database()
GROUP BY table_name
ORDER BY table_name;
