"""The comparison as the patient reads it, in plain words and in their language."""
