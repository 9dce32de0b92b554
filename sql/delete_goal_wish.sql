DELETE FROM goal_wishes
WHERE patient = $patient AND domain = $domain AND target IS NOT DISTINCT FROM $target;
