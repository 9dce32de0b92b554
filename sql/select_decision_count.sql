-- One row: 1 if this decision is stored already, else 0.
SELECT count(*) FROM decisions WHERE id = $id;
