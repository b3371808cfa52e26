"""The marks by which an answer names its sources: "[2]", "(Passage 2)", "passage 2 says"."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import regex

BRACKETS = {"[": "]", "(": ")", "【": "】", "（": "）", "［": "］", "〔": "〕"}
# RAGFlow's older mark, Bedrock's, and ChatGPT's with and without its private-use characters.
UNBRACKETED = regex.compile(
    r"##(?P<index>[0-9]{1,3})\$\$|%\[(?P<number>[0-9]{1,3})\]%"
    r"|\ue200?(?:file)?cite(?:\ue202?(?:turn\d{1,3}[a-z]{3,8}\d{1,3}|L\d{1,5}-L\d{1,5})){1,20}"
    r"\ue201?|:contentReference\[oaicite:\d{1,3}\]\{index=\d{1,3}\}"
)
UNKNOWABLE = ""  # the name in a mark that points into a vendor's own list of results
_SOURCE = r"(?:passage|source|document|doc|context|reference|ref|chunk|excerpt|snippet)"
_NUMBER = r"\d{1,3}(?: ?[-–] ?\d{1,3})?"
_FOREIGN_SOURCE = (
    r"(?:quellen?|dokumente?n?|fuentes?|documentos?|pasajes?|fontes?|passagem|trechos?|extraits?"
    r"|(?:источник|документ|фрагмент)\w{0,3}|(?:ال|لل)?(?:مصدر|مصادر|مستند|وثيقة|مقطع)"
    r"|来源|來源|文档|资料|参考|出典|資料|文書|ソース)"
)
_AND = r"(?: ?[,;，；、،&] ?(?:and )?| (?:and|und|y|et|e|и) | ?[و和と] ?)"
_LABEL = rf"(?:{_SOURCE}|{_FOREIGN_SOURCE}|cite|citation)s?\.?(?: ?:|：)?[ _]?#?"
_BARE = regex.compile(rf"\^?{_NUMBER}(?:{_AND}\^?{_NUMBER})*\^?")
_FROM_ZERO = regex.compile(rf"(?i)ID[: ]*[0-9]{{1,3}}(?:{_AND}(?:ID[: ]*)?[0-9]{{1,3}})*")
# OpenAI's file search, Gemini's opening mark, and GraphRAG's tables.
_INTO_RESULTS = regex.compile(
    r"【\d+(?::\d+)?†.*|\[\d+:\d+†.*|\[cite_start\]"
    r"|\[Data: (?:(?:Sources|Reports|Entities|Relationships|Claims)"
    r" \([\d, ]+(?:\+more)?\)[;, ]*)+\]"
)
_LABELLED = regex.compile(
    r"(?i)(?:(?:see(?: also)?|from|per|in|according to|based on|sources?:|ref:"
    r"|siehe|vgl\.|laut|ver|véase|según|voir|selon|veja|см\.|انظر"
    r"|(?:as )?(?:mentioned|stated|described|noted) in) |参?见)?"
    rf"{_LABEL}{_NUMBER}(?:{_AND}(?:{_LABEL})?{_NUMBER})*"
)
_PLACE = regex.compile(
    r"(?i),? ?\b(?:steps?|lines?|pages?|pp?\.|paragraph|section|chapter|slide) ?\d+(?:[-–.]\d+)*"
)
_GENERIC = regex.compile(rf"(?i)(?:{_SOURCE}|file|cite|citation)s?|L\d+(?:-L?\d+)?|")
_ORDINALS = ["first", "second", "third", "fourth", "fifth"]
_MENTION = regex.compile(
    rf"(?i)\b(?:{_SOURCE}s {_NUMBER}(?:, {_NUMBER})*(?:,? (?:and|or|&) {_NUMBER})?"
    rf"|{_SOURCE} #?\d{{1,2}}(?: (?:and|&) \d{{1,2}})?"
    rf"|(?P<ordinal>{'|'.join(_ORDINALS)}) passage)(?![\w%]|[.,]\d)"
)
# Without a word such as "according to", the number may be a count: "das Dokument 14 Tage".
_FOREIGN_MENTION = regex.compile(
    r"(?i)(?:\b(?:laut|gemäß|in|aus|según (?:el|la)|en (?:el|la)|(?:segundo|conforme) [oa]|согласно"
    r"|в|و?(?:وفق\S{0,2}|ب?حسب|في)) |根据|据)"
    rf"\K{_FOREIGN_SOURCE} ?\d{{1,2}}(?![\d%\p{{Latin}}]|[.,]\d|[年月日号])"
    rf"|{_FOREIGN_SOURCE}\d{{1,2}}(?=によ[るれ]|には|では|提到|指出|显示)"
)
_WIDEST_RANGE = 20


@dataclass(frozen=True)
class Mark:
    """One cited source. "[1, 3]" gives two marks with the same span.

    `name` is a passage's id or title, its number counted from 1, or `UNKNOWABLE`.
    """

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
        inside = regex.sub(r"\p{Bidi_Control}", "", bracketed[1:-1]).strip()
        if bracketed.startswith("[["):
            inside = inside[1:-1]
        square = bracketed[0] in "[【［〔"
        # "(Paris)" is part of the sentence, even if a passage has that title.
        if (square or regex.match(rf"(?i){_SOURCE}s?: ", inside)) and (names := self.named(inside)):
            return names
        inside, _, note = inside.partition("†")
        if _INTO_RESULTS.fullmatch(bracketed):
            return self.named(note) or [UNKNOWABLE]
        if square and _FROM_ZERO.fullmatch(inside):
            return [self._names.get(n, str(int(n) + 1)) for n in _numbers(inside)]
        inside = _PLACE.sub("", inside)
        if _LABELLED.fullmatch(inside):
            return _numbers(inside)
        numbers = _numbers(inside) if square and _BARE.fullmatch(inside) else []
        # "[0, 1]" and "[10, 200]" are intervals.
        is_interval = len(numbers) > 1 and any(not 0 < int(number) < 100 for number in numbers)
        return [] if is_interval else numbers

    def says_more(self, bracketed: str) -> bool:
        """Whether a mark has words of its own after a dagger, as "[1†the mill is red]" has."""
        note = bracketed.partition("†")[2].rstrip("".join(BRACKETS.values())).strip()
        return not _GENERIC.fullmatch(_PLACE.sub("", note)) and not self.named(note)

    def without_names(self, text: str) -> str:
        """The text in lower case, less the passages' names, their numbers, and places in them."""
        text = text.casefold()
        for name in sorted((name for name in self._names if name in text), key=len, reverse=True):
            text = regex.sub(rf"(?<!\w){regex.escape(name)}(?!\w)", " ", text)
        return str(_MENTION.sub(" ", _PLACE.sub(" ", text)))

    def named(self, inside: str) -> list[str]:
        """The ids and titles that the text consists of; none if it has anything else."""
        key = inside.strip().casefold()
        bare = regex.sub(rf"^(?:\^|(?:{_SOURCE}s?|id)(?:: ?| ))", "", key)
        listed = [part.strip() for part in regex.split("[,;]", _PLACE.sub("", bare))]
        for parts in [key], [bare], listed:
            if all(part in self._names for part in parts):
                return [self._names[part] for part in parts]
        return []


def name_in(mark: regex.Match[str]) -> str:
    """The name in a match of `UNBRACKETED`."""
    return str(int(mark["index"]) + 1) if mark["index"] else mark["number"] or UNKNOWABLE


def mentions(text: str) -> Iterator[tuple[int, int, str]]:
    """The span and name of each source that is part of a sentence, as in "passage 2 says"."""
    for match in _MENTION.finditer(text):
        ordinal = (match["ordinal"] or "").lower()
        names = [str(_ORDINALS.index(ordinal) + 1)] if ordinal in _ORDINALS else _numbers(match[0])
        for name in names:
            yield match.start(), match.end(), name
    for match in _FOREIGN_MENTION.finditer(text):
        yield match.start(), match.end(), _numbers(match[0])[0]


def _numbers(text: str) -> list[str]:
    numbers: list[int] = []
    for first, last in regex.findall(r"(\d+)(?: ?[-–] ?(\d+))?", text):
        span = range(int(first), int(last or first) + 1)
        if not 0 < len(span) <= _WIDEST_RANGE:
            return []
        numbers += span
    return [str(number) for number in dict.fromkeys(numbers)]
