"""The Consultation page."""
