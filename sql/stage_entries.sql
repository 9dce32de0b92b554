-- One row per value of the registered frame `incoming` that differs from what is stored.
-- Both of `number` and `text` are NULL for a value to clear. Its consultations lie from $first
-- to $last, which spares reading the others.
CREATE OR REPLACE TEMPORARY TABLE staged AS
SELECT
    incoming.consultation,
    incoming.field::VARCHAR AS field,
    incoming.number::DOUBLE AS number,
    incoming.text::VARCHAR AS text,
    stored.origin IS NOT NULL AS replaces
FROM incoming
LEFT JOIN (FROM entries WHERE consultation BETWEEN $first AND $last) AS stored
    ON stored.consultation = incoming.consultation AND stored.field = incoming.field::VARCHAR
WHERE incoming.number::DOUBLE IS DISTINCT FROM stored.number
    OR incoming.text::VARCHAR IS DISTINCT FROM stored.text;
