-- One row, with the import's line on the audit trail, or none if nothing can be taken back.
SELECT imports.* EXCLUDE (condition), audit.account, audit.file, audit.action
FROM imports
ASOF LEFT JOIN (FROM audit WHERE starts_with(action, 'imported')) AS audit
    ON audit.condition = imports.condition AND audit.happened_at >= imports.imported_at
WHERE imports.condition = $condition
ORDER BY imported_at DESC
LIMIT 1;
