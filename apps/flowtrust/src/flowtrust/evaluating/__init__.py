"""From many verdicts to one figure: the share of unsupported answers, and how it changed."""
