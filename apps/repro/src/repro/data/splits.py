"""Which questions may be fitted on, which guide choices, and which give the final figures."""

from typing import Literal

from repro.data.question import digest

Split = Literal["train", "validation", "test"]
_SHARES: tuple[Split, ...] = ("train", "train", "train", "validation", "test")
FOLDS = len(_SHARES)


def fold_of(group: str) -> int:
    """One of five, by a hash of the article's name, so it is the same in every run and file."""
    return int(digest(group), 16) % FOLDS


def split_of(group: str) -> Split:
    """Three folds are for training, one for validation and one for the test."""
    return _SHARES[fold_of(group)]
