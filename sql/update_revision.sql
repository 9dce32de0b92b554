UPDATE conditions SET revision = uuid() WHERE name = $condition;
