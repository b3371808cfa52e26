"""The probes on a reader's states, with which checkers of format 3 score a statement."""
