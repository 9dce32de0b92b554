INSERT INTO consultations
SELECT id, condition, patient, date FROM removed_consultations WHERE id = $id AND moved_to IS NULL;
