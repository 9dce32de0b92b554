-- One row per card, the oldest first.
SELECT id, card FROM cards ORDER BY added_at, id;
