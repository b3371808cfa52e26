"""Text that is still arriving, read by generators that pause until what they ask for is there.

A reader never sees where the pieces were cut, so no cutting can change what it finds.
"""

from collections.abc import Callable, Generator
from typing import TypeAlias, TypeVar

import regex

_T = TypeVar("_T")
Waiting: TypeAlias = Generator[None, None, _T]


class Tape:
    """The characters so far, and whether more may come."""

    def __init__(self) -> None:
        self.characters: list[str] = []  # appending to a string would copy it for every piece
        self.ended = False

    def text(self, start: int, end: int) -> str:
        """A part that has already been read."""
        return "".join(self.characters[start:end])

    def at(self, position: int) -> Waiting[str]:
        """One character, or "" past the end."""
        while position >= len(self.characters):
            if self.ended:
                return ""
            yield
        return self.characters[position]

    def skip(self, start: int, test: Callable[[str], bool], most: int = -1) -> Waiting[int]:
        """The end of the run of characters that pass `test`, which is cut at `most` if given."""
        end = start
        while end - start != most and (character := (yield from self.at(end))) and test(character):
            end += 1
        return end

    def run(self, start: int, test: Callable[[str], bool], most: int = -1) -> Waiting[str]:
        """The run of characters that pass `test`."""
        return self.text(start, (yield from self.skip(start, test, most)))

    def has(self, start: int, word: str) -> Waiting[bool]:
        """Whether the lower-case `word` is at `start`, in either case."""
        for position, letter in enumerate(word, start):
            if (yield from self.at(position)).lower() != letter:
                return False
        return True

    def match(self, start: int, pattern: regex.Pattern[str]) -> Waiting[str]:
        """The longest text at `start` that is a whole match. The pattern must bound its length."""
        text = found = ""
        while character := (yield from self.at(start + len(text))):
            text += character
            if not (match := pattern.fullmatch(text, partial=True)):
                break
            found = found if match.partial else text
        return found


def in_line(character: str) -> bool:
    """Whether this is a character, and not a line break."""
    return character not in "\r\n"


def is_blank(character: str) -> bool:
    """Whether this is white space within a line."""
    return character.isspace() and in_line(character)
