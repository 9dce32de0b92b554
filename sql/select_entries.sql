-- One row per value in one of $fields, which is given by its place there. It may be of any
-- consultation from $first to $last, or only of those in $ids where that is not NULL.
SELECT consultation, list_position($fields, field) - 1 AS place, number, text
FROM entries
WHERE consultation BETWEEN $first AND $last
    AND ($ids IS NULL OR consultation IN $ids)
    AND place IS NOT NULL;
