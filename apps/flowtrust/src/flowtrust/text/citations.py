"""The marks by which an answer names its sources: "[2]", "(Passage 2)", "passage 2 says"."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import regex

BRACKETS = {"[": "]", "(": ")", "【": "】", "（": "）"}
_SOURCE = r"(?:passage|source|document|doc|context|reference|ref|chunk|excerpt|snippet)"
_NUMBER = r"\d{1,3}(?: ?[-–] ?\d{1,3})?"
_AND = r"(?: ?[,;，、&] ?(?:and )?| and )"
_LABEL = rf"{_SOURCE}s?\.?:?[ _]?#?"
_BARE = regex.compile(rf"\^?{_NUMBER}(?:{_AND}\^?{_NUMBER})*")
_LABELLED = regex.compile(
    r"(?i)(?:(?:see(?: also)?|from|per|in|according to|based on|sources?:|ref:"
    r"|(?:as )?(?:mentioned|stated|described|noted) in) )?"
    rf"{_LABEL}{_NUMBER}(?:{_AND}(?:{_LABEL})?{_NUMBER})*"
)
_PLACE = regex.compile(r"(?i),? (?:steps?|lines?|pages?|pp?\.|paragraph) \d+(?:[-–]\d+)?|†.*")
_ORDINALS = ["first", "second", "third", "fourth", "fifth"]
_MENTION = regex.compile(
    rf"(?i)\b(?:{_SOURCE}s {_NUMBER}(?:, {_NUMBER})*(?:,? (?:and|or|&) {_NUMBER})?"
    rf"|{_SOURCE} #?\d{{1,2}}(?: (?:and|&) \d{{1,2}})?"
    rf"|(?P<ordinal>{'|'.join(_ORDINALS)}) passage)(?![\w%]|[.,]\d)"
)
_WIDEST_RANGE = 20


@dataclass(frozen=True)
class Mark:
    """One cited source. "[1, 3]" gives two marks with the same span."""

    start: int
    end: int
    text: str
    name: str


class Sources:
    """Reads what is in brackets as numbers of passages, or as their own ids and titles."""

    def __init__(self, names: Collection[str] = ()) -> None:
        self._names = {name.strip().casefold(): name for name in sorted(names) if name.strip()}
        self.longest = 200 + max(map(len, self._names), default=0)

    def cited(self, bracketed: str) -> list[str]:
        """The names that a text such as "[1, 3]" cites; none if it is no citation."""
        inside = bracketed[1:-1].strip()
        if bracketed.startswith("[["):
            inside = inside[1:-1]
        square = bracketed[0] in "[【"
        if square and (names := self._named(inside)):
            return names
        inside = _PLACE.sub("", inside)
        if _LABELLED.fullmatch(inside):
            return _numbers(inside)
        numbers = _numbers(inside) if square and _BARE.fullmatch(inside) else []
        # "[0, 1]" and "[10, 200]" are intervals.
        is_interval = len(numbers) > 1 and any(not 0 < int(number) < 100 for number in numbers)
        return [] if is_interval else numbers

    def _named(self, inside: str) -> list[str]:
        key = inside.casefold()
        bare = regex.sub(rf"^(?:\^|{_SOURCE}s?:? )", "", key)
        for parts in [key], [bare], [part.strip() for part in regex.split("[,;]", bare)]:
            if all(part in self._names for part in parts):
                return [self._names[part] for part in parts]
        return []


def mentions(text: str) -> Iterator[tuple[int, int, str]]:
    """The span and name of each source that is part of a sentence, as in "passage 2 says"."""
    for match in _MENTION.finditer(text):
        ordinal = (match["ordinal"] or "").lower()
        names = [str(_ORDINALS.index(ordinal) + 1)] if ordinal in _ORDINALS else _numbers(match[0])
        for name in names:
            yield match.start(), match.end(), name


def _numbers(text: str) -> list[str]:
    numbers: list[int] = []
    for first, last in regex.findall(r"([0-9]+)(?: ?[-–] ?([0-9]+))?", text):
        span = range(int(first), int(last or first) + 1)
        if not 0 < len(span) <= _WIDEST_RANGE:
            return []
        numbers += span
    return [str(number) for number in dict.fromkeys(numbers)]
