INSERT INTO programmes BY NAME
FROM incoming WHERE started IS NOT NULL OR mastered IS NOT NULL;
