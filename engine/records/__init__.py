"""Patients' visits and courses, and the rules as they apply to them."""
