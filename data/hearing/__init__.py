"""The simulated hearing clinic."""
