-- One row per decision. `stands` is false for one that a later one on the same day replaced.
SELECT
    stored.patient, stored.date, decision.recorded_at,
    json_extract_string(decision.record, '$.option') AS option,
    json_extract_string(decision.record, '$.note') AS note,
    json_extract_string(decision.record, '$.reason') AS reason,
    decision.recorded_at = max(decision.recorded_at) OVER (PARTITION BY stored.id) AS stands,
    {attributes}
FROM main.decisions AS decision
JOIN main.consultations AS stored ON stored.id = decision.consultation
JOIN {consultations} AS visit ON (visit.patient, visit.date) = (stored.patient, stored.date)
WHERE stored.condition = {name}
