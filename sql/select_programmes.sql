-- One row per child and target.
SELECT * EXCLUDE (condition) FROM programmes ORDER BY patient, domain, target;
