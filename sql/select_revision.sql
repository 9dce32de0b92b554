-- One row once anything has been written under the name.
SELECT revision FROM conditions WHERE name = $condition
UNION ALL
SELECT revision FROM tool_revisions WHERE name = $condition;
