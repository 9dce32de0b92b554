DELETE FROM removed_consultations WHERE id = $id AND moved_to IS NULL;
