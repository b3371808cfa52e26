"""A profile's labelled cases and calibrators, and the cache that they are kept in."""
