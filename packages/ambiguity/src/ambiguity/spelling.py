"""What is left of an answer once the ways of writing it are set aside."""

import re
import unicodedata

# An article stands before a word, so "vitamin A" and "A.D." keep their letter.
_ARTICLE = re.compile(r"(?<![\w.-])(?:an?|the)\s+(?=\W*\w)")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
# A sign or point belongs to a number unless it joins it to something, as in "B-52" or "1-2".
_NUMBER_OR_CHARACTER = re.compile(r"(?:(?<![a-z\d])-?\.?)?\d+(?:[.,]\d+)*|\S")
_SYMBOLS = "#%"  # punctuation to Unicode, but "C#" is not "C"


def normalise(text: str) -> tuple[str, ...]:
    """The whole numbers and other characters of `text`, without case, punctuation or articles.

    Spaces go too, so nothing depends on whether a script separates its words.
    """
    text = unicodedata.normalize("NFKC", text).casefold().replace("\N{MINUS SIGN}", "-")
    text = _THOUSANDS_COMMA.sub("", _ARTICLE.sub("", text))
    return tuple(piece for piece in _NUMBER_OR_CHARACTER.findall(text) if not _is_mark(piece))


def _is_mark(piece: str) -> bool:
    return len(piece) == 1 and unicodedata.category(piece)[0] == "P" and piece not in _SYMBOLS
