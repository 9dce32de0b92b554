INSERT OR REPLACE INTO tool_revisions VALUES ($condition, uuid());
