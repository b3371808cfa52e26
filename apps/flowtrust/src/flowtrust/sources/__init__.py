"""Prose, tables and JSON as units that can be read alone, and the choice among them."""
