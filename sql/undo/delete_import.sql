DELETE FROM imports WHERE condition = $condition AND imported_at = $moment;
