"""The ways to estimate outcomes."""
