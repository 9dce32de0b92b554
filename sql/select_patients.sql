-- One row per patient of a condition. A child can have a programme and no assessment.
SELECT patient FROM consultations WHERE condition = $condition
UNION SELECT patient FROM programmes WHERE condition = $condition
UNION SELECT patient FROM goal_wishes WHERE condition = $condition;
