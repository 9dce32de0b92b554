-- One row: the events since a moment that a screen must follow. $patient is NULL for a list.
SELECT count(*)
FROM audit
WHERE happened_at > $since
    AND NOT regexp_matches(action, '^(viewed|exported|backed up|wrote|stored the self-check)')
    AND (
        action = 'erased a patient' AND ($conditions = [] OR list_contains($conditions, condition))
        OR condition IS NULL
        OR list_contains($conditions, condition) AND coalesce(patient = $patient, true)
    );
