"""Which questions may be fitted on, which guide choices, and which give the final figures."""

from typing import Literal

from repro.data.question import digest

Split = Literal["train", "validation", "test"]
_SHARES: tuple[Split, ...] = ("train", "train", "train", "validation", "test")


def split_of(group: str) -> Split:
    """3:1:1 by a hash of the article's name, so that it is the same in every run and file."""
    return _SHARES[int(digest(group), 16) % len(_SHARES)]
