"""Editing a condition in forms."""
