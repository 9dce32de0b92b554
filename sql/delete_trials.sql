DELETE FROM trials
WHERE condition = $condition
    AND EXISTS (FROM outgoing WHERE outgoing.study = trials.study AND outgoing.aspect = trials.aspect);
