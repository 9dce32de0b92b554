-- One row: the store's format version.
SELECT max(version) FROM migrations;
