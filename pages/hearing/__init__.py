"""The Hearing page."""
