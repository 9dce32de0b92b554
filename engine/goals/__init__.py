"""Which skills a child should work on next."""
