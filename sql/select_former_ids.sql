-- One row per id that an import corrected, and that nobody has now.
SELECT DISTINCT condition, former_id, earlier.patient
FROM earlier_keys AS earlier
WHERE (condition, former_id) NOT IN (SELECT condition, patient FROM consultations)
    AND former_id <> earlier.patient;
