-- One row per field in which staged values replace stored ones: how many change, and how many go.
SELECT field, count(number) + count(text), count(*) - count(number) - count(text)
FROM staged
WHERE replaces
GROUP BY field;
