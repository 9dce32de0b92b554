"""Published trials: what they show on their own, and how far they can be trusted."""
