"""Models load one at a time."""

from threading import RLock

# While transformers builds a model, it changes torch's default dtype and some of its own methods
# for the whole process. Two loads that overlap would each restore the other's changes, for good.
LOADING = RLock()
