-- One row, which is NULL until the condition has been evaluated.
SELECT max(record) FROM verdicts WHERE condition = $condition;
