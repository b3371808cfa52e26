"""The signals of a supplied answer, statement by statement."""
