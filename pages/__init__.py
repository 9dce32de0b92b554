"""Screens: collect input, call the engine, draw."""
