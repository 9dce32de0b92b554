DELETE FROM hearing_predictions AS stored
USING incoming
WHERE stored.consultation = incoming.consultation AND stored.model = incoming.model;
