"""A page on which a user labels their own answers."""
