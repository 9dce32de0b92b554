DELETE FROM consultations WHERE id IN (SELECT id FROM restored_keys);
INSERT INTO consultations FROM restored_keys;
DELETE FROM earlier_keys
USING restored_keys
WHERE earlier_keys.id = restored_keys.id
    AND replaced_at = (SELECT max(replaced_at) FROM earlier_keys AS own WHERE own.id = restored_keys.id);
