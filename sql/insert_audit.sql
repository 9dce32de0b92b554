INSERT INTO audit VALUES ($now, $account, $action, $condition, $patient, $file);
