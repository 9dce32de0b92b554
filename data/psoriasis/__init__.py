"""Plaque psoriasis: the condition file and a simulated clinic."""
