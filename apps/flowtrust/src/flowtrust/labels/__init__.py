"""Judges, which say whether an answer agrees with the gold answers."""
