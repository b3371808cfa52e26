"""Any answer, statement by statement: choose its sources, verify it, and keep what was found."""
