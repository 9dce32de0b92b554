-- One row per erased patient and condition.
FROM erasures ORDER BY erased_at, condition;
