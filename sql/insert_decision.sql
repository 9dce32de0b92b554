INSERT INTO decisions
SELECT $id, id, $now, $record
FROM consultations
WHERE condition = $condition AND patient = $patient AND date = $date;
