DELETE FROM entries
USING staged
WHERE entries.consultation = staged.consultation AND entries.field = staged.field;
