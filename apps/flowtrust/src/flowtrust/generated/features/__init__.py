"""Named numbers about a span of the answer. A name's first word is its group."""
