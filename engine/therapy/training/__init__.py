"""What the methods learn from."""
