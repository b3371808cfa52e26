"""The smallest source of a claim."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex
from relevance_shapley import sentence_spans

LONGEST = 320  # characters
LONGEST_SCOPE = 160
# A longer sentence is cut at a comma or a space if it has one.
_PIECE = regex.compile(
    r"(?s)\S.{0,319}$|\S.{119,318}(?:[,;،](?=\s)|[，；、])|\S.{0,318}\S(?=\s)|\S.{0,319}"
)


@dataclass(frozen=True)
class Unit:
    """A sentence, a table's row, or a few fields of a record.

    Attributes:
        start, end: Where it is in its passage.
        text: How it is read: a row with its header, and a field without its escapes.
        scope: What it stands under: a title, a heading, parent keys or a speaker.
    """

    start: int
    end: int
    text: str
    scope: str = ""


def pieces(text: str) -> Iterator[tuple[int, int]]:
    """The spans of a text's sentences, none longer than `LONGEST`."""
    for sentence in sentence_spans(text):
        yield from (piece.span() for piece in _PIECE.finditer(text, *sentence))


def scope_of(*parts: str) -> str:
    """The nearest parts matter most, so the outer ones are cut."""
    return ", ".join(part[:80] for part in parts if part)[-LONGEST_SCOPE:]
