-- One row per examination and expert.
SELECT * FROM hearing_comparisons ORDER BY patient, date NULLS FIRST, expert;
