-- One row per field in which staged values replace stored ones.
SELECT field, count(*) FROM staged WHERE replaces GROUP BY field;
