"""Sentences, number formats and print-outs."""
