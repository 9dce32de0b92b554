"""The simulated goals clinic."""
