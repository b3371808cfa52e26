"""Normalise an answer, so that different ways of writing it compare equal."""

import re
import unicodedata

# "A" counts as an article only before another word, so "vitamin A" and "A.D." keep theirs.
_ARTICLE = re.compile(r"(?<![\w.-])(?:an?|the)\s+(?=\W*\w)")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
# A leading "-" or "." is part of a number, except after a letter or digit, as in "B-52" or "1-2".
_NUMBER_OR_CHARACTER = re.compile(r"(?:(?<![a-z\d])-?\.?)?\d+(?:[.,]\d+)*|\S")
_SYMBOLS = "#%"  # Unicode calls these punctuation, but they are kept: "C#" is not "C"


def normalise(text: str) -> tuple[str, ...]:
    """Split `text` into numbers and single characters, dropping case, punctuation and articles.

    Spaces are dropped too, so it does not matter whether a script puts them between words.
    """
    text = unicodedata.normalize("NFKC", text).casefold().replace("\N{MINUS SIGN}", "-")
    text = _THOUSANDS_COMMA.sub("", _ARTICLE.sub("", text))
    return tuple(piece for piece in _NUMBER_OR_CHARACTER.findall(text) if not _is_mark(piece))


def _is_mark(piece: str) -> bool:
    return len(piece) == 1 and unicodedata.category(piece)[0] == "P" and piece not in _SYMBOLS
