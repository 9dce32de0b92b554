INSERT INTO goal_wishes (patient, domain, target, weight)
VALUES ($patient, $domain, $target, $weight);
