-- One row per event after the first $known.
SELECT happened_at, account, action, condition, patient, file
FROM audit
ORDER BY rowid
OFFSET $known;
