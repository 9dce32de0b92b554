INSERT INTO removed_consultations
SELECT id, condition, patient, date, $now, $moved_to FROM consultations WHERE id = $id;
