-- One row if the condition has been evaluated.
SELECT record FROM verdicts WHERE condition = $condition;
