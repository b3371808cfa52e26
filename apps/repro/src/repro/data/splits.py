"""Which questions may be fitted on, which guide choices, and which give the final figures."""

from typing import Literal

from repro.data.question import digest

Split = Literal["train", "validation", "test"]
_SHARES: tuple[Split, ...] = ("train", "train", "train", "validation", "test")
FOLDS = len(_SHARES)


def fold_of(group: str) -> int:
    """The group's fold, from 0 to 4. It comes from a hash of the name, so it never changes."""
    return int(digest(group), 16) % FOLDS


def split_of(group: str) -> Split:
    """Three folds are for training, one for validation and one for the test."""
    return _SHARES[fold_of(group)]
