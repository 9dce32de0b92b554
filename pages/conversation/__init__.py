"""The patient's view of a consultation."""
