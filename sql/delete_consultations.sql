DELETE FROM consultations WHERE id IN (SELECT id FROM incoming);
