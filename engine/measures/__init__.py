"""Ways to split and to score that all five tools share."""
