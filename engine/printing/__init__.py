"""Print-outs."""
