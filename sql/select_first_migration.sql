-- One row: the moment at which the store was made, which a backup keeps.
SELECT min(applied_at) FROM migrations;
