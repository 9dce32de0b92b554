INSERT INTO entries SELECT * EXCLUDE (replaced_at) FROM restored;
