"""Flowtrust in the shapes that other tools ask for."""
