"""Oropharyngeal cancer: the primary decision, and the demo of both decisions."""
