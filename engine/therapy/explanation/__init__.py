"""What stands behind an estimate."""
