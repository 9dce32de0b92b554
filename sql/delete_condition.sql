DELETE FROM conditions WHERE name = $condition;
