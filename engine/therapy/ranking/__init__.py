"""From estimates, rules and weights to a ranking."""
