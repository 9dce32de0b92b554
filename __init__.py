"""Tandem: shared treatment decisions from what happened to patients like this one."""
