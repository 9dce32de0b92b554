-- One row per event, the latest first.
SELECT strftime(happened_at, '%Y-%m-%d %H:%M:%S') AS time_utc, account, action, condition, patient, file
FROM audit
ORDER BY happened_at DESC, rowid DESC
LIMIT $most;
