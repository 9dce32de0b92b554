"""The Similar cases page."""
