INSERT OR REPLACE INTO verdicts VALUES ($condition, $record);
