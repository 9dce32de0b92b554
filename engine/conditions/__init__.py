"""Condition files: what a clinic records and chooses between."""
