-- One row per field in which staged values replace stored ones.
SELECT field, count(*) FROM staged WHERE stored_origin IS NOT NULL AND NOT clashes GROUP BY field;
