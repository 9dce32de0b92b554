DELETE FROM corrections
USING restored
WHERE (corrections.consultation, corrections.field, corrections.replaced_at)
    = (restored.consultation, restored.field, restored.replaced_at);
