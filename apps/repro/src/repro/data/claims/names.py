"""Find proper names by their capitals, and sort them into shapes that can stand for each other."""

import re
from dataclasses import dataclass
from functools import lru_cache

from repro.data.claims.lexicon import FUNCTION_WORDS, LISTS

LISTED = ("countries", "states", "cities", "continents", "nationalities")
_WORD = r"[A-ZÀ-Þ](?:\.(?= ?[A-Z])|[^\W\d]+(?:-[^\W\d]+)*)"
_RUN = re.compile(
    rf"(?<![\w'’.-]){_WORD}(?: ?(?:(?:of|of the|de|von|van|der|la) )?{_WORD})*(?![\w-])"
)
_SHAPES = {name: shape for shape in LISTED for name in LISTS[shape]}
_CALENDAR = frozenset(LISTS["months"] + LISTS["weekdays"])


@dataclass(frozen=True)
class Name:
    """A name at `start:end`. Its shape is "people", a list in `LISTED`, a last word, or ""."""

    text: str
    start: int
    end: int
    shape: str


@lru_cache(maxsize=256)
def find_names(text: str) -> tuple[Name, ...]:
    names = []
    for run in _RUN.finditer(text):
        name = run[0]
        first, _, rest = name.partition(" ")
        if first.lower() in FUNCTION_WORDS:
            name = rest
        if name[:1].isupper() and _CALENDAR.isdisjoint(name.split()):
            start = run.end() - len(name)
            shape = shape_of(name)
            opens_sentence = start == 0 or text[max(start - 2, 0) : start] in (". ", '" ')
            if shape or not opens_sentence or " " in name:
                names.append(Name(name, start, run.end(), shape))
    return tuple(names)


def shape_of(name: str) -> str:
    words = name.split()
    if name in _SHAPES:
        return _SHAPES[name]
    if len(words) > 1 and words[-1] in LISTS["name_heads"]:
        return words[-1]
    if 2 <= len(words) <= 3 and words[0] in LISTS["given_names"] and "of" not in words:
        return "people"
    return ""


def may_be_the_same(first: str, second: str) -> bool:
    """Whether two names share a word, or one is the other's initials, or both are British."""
    ours, theirs = (
        {word[:4] for word in re.findall(r"[A-ZÀ-Þ]\w+", name) if word not in LISTS["name_heads"]}
        | {"".join(re.findall("[A-Z]", name))[:4] if " " in name else name}
        for name in (first, second)
    )
    british = {"Brit", "Engl", "Scot", "Wale", "Wels"}
    return bool(ours & theirs) or bool(ours & british and theirs & british)


def listed_together(first: str, second: str, text: str) -> bool:
    """Whether the text has both in one list, so that one is as true as the other."""
    between = r"(?:,? (?:and|or) |, |/| ?[-–] ?| \()(?:[\w.'-]+(?: [\w.'-]+){0,2}, )*"
    between += r"(?:(?:[\w.'-]+ ){0,3}(?:and|or) )?(?:the )?"
    a, b = re.escape(first), re.escape(second)
    return bool(re.search(rf"{a}{between}{b}|{b}{between}{a}", text, re.IGNORECASE))
