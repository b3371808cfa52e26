"""Trains the verifier's adapters, and calibrates the checkers that ship."""
