"""Cross-validation of the methods on a clinic's own records."""
