"""A statement with what it needs to be read alone. Nothing comes from later in the answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from flowtrust.choosing import is_foreign
from flowtrust.example import Example
from flowtrust.text.sentences import STOPS
from flowtrust.text.statements import Statement
from flowtrust.text.words import count_words

_SHORT, _TERSE_ITEM = 5, 12  # words
_QUESTION, _EARLIER = 400, 160  # characters
_YES_OR_NO = regex.compile(
    r"(?i)(?:yes|no|yep|nope|ja|nein|sí|oui|non|sim|não|да|нет|نعم|لا|是的|不是|不|はい|いいえ)\b"
    r"(?:[,،，、]|$)"
)
_COLONS = ":", "："
_LEANS_BACK = regex.compile(
    r"(?i)\b(?:it|its|they|them|their|he|him|his|she|her|this|these|those|both|former|latter"
    r"|otherwise|instead)\b|^(?:\w+ ){0,2}(?:that|then|so|there(?! (?:is|are)\b))\b"
)


@dataclass(frozen=True)
class Standalone:
    """What the verifier reads of a statement.

    Attributes:
        claim: The statement, with its table's header, its lead-in or the question that it answers.
        origins: The offset in the answer of each character of `claim`, or -1 if it was added.
        question, before: They help to read it, and are not sources.
        short: Whether it is a few words that open the answer, and so must answer the question.
        foreign: Whether the example is not all in English.
    """

    claim: str
    origins: tuple[int, ...]
    question: str
    before: str
    short: bool
    foreign: bool

    @property
    def context(self) -> str:
        named = ("Question", self.question), ("Answer so far", self.before)
        return " ".join([*(f"{name}: {text}" for name, text in named if text), "Sources:"])

    def touched_by(self, spans: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
        """The characters of `claim` that are within these spans of the answer."""
        inside = (any(start <= origin < end for start, end in spans) for origin in self.origins)
        return tuple((at, at + 1) for at, is_inside in enumerate(inside) if is_inside)


class Thread:
    """Follows an answer's statements in order."""

    def __init__(self, example: Example) -> None:
        self._question, self.foreign = _shortened(example.question, _QUESTION), is_foreign(example)
        spoken = (text for role, text in example.history if role in ("user", "assistant"))
        turns = [text for text in spoken if text.strip()]
        self._dialogue = " ".join([*(_shortened(x, _EARLIER) for x in turns[-2:]), self._question])
        self._header: list[str] = []
        self._heading = self._lead_in = self._label = self._last = ""
        self._opening = True

    @property
    def _asking(self) -> str:
        return _shortened(self._question, 2 * _EARLIER).rstrip("?？؟.") + "? "

    def answering(self, answer: str) -> Standalone:
        """The claim that this is the whole answer to the question."""
        claim = f"{self._asking}{_shortened(answer, _QUESTION).rstrip(STOPS)}."
        return Standalone(claim, (-1,) * len(claim), self._dialogue.strip(), "", True, self.foreign)

    def read(self, said: Statement) -> Standalone:
        words, lead, before = count_words(said.plain), "", ""
        answers = words <= _SHORT or _YES_OR_NO.match(said.plain) is not None
        short = self._opening and answers and bool(self._question) and said.form == "prose"
        lead_in = " ".join(filter(None, [self._lead_in, self._label])) or self._heading
        if short and not said.plain.endswith(_COLONS):
            lead = self._asking
        elif said.form == "item" and lead_in and words <= _TERSE_ITEM and not _is_label(said):
            lead = lead_in.rstrip(":：") + ": "
        elif said.form != "heading":
            # Many languages leave a subject out, so no word shows that a sentence leans back.
            leans = self.foreign or words <= _SHORT or _LEANS_BACK.search(said.plain)
            last = self._last if leans and said.form in ("prose", "item") else ""
            before = " ".join(dict.fromkeys(filter(None, [lead_in, last])))
        pieces = [(lead, None), *self._pieces(said)]
        if (
            said.plain[-1:] not in (STOPS + ":：" if self.foreign else ".?!:")
            and said.form != "code"
        ):
            pieces.append((".", None))
        claim = "".join(text for text, _ in pieces)
        origins = tuple(at for text, own in pieces for at in own or [-1] * len(text))
        self._follow(said, words)
        return Standalone(claim, origins, self._dialogue.strip(), before, short, self.foreign)

    def _pieces(self, said: Statement) -> list[tuple[str, Sequence[int] | None]]:
        if said.form != "row" or not self._header:
            return [(said.plain, said.origins)]
        pieces: list[tuple[str, Sequence[int] | None]] = []
        for column, start, end in _cells(said):
            name = self._header[column] if column < len(self._header) else ""
            pieces.append(("; " * bool(pieces) + f"{name}: " * bool(name), None))
            pieces.append((said.plain[start:end], said.origins[start:end]))
        return pieces

    def _follow(self, said: Statement, words: int) -> None:
        text = _shortened(said.plain, _EARLIER)
        if said.form == "header":
            named = {column: said.plain[start:end][:60] for column, start, end in _cells(said)}
            self._header = [named.get(at, "") for at in range(max(named, default=0) + 1)]
        elif said.form != "row":
            self._header = []
        if said.form == "heading" or regex.fullmatch(r"\*\*[^*]+\*\*", said.text):
            self._heading, self._lead_in, self._label = text.rstrip(":：") + ":", "", ""
        elif said.form == "item":
            self._label = text if _is_label(said) else self._label
        elif said.form == "prose":
            self._lead_in, self._label = text if text.endswith(_COLONS) else "", ""
        self._last = text + "." * text[-1:].isalnum()
        self._opening &= words <= _SHORT or said.kind != "claim"


def _is_label(said: Statement) -> bool:
    return said.plain.endswith(_COLONS)


def _cells(said: Statement) -> list[tuple[int, int, int]]:
    """The column of each cell that has text, and its span in `plain`."""
    bars = [said.start + bar.start() for bar in regex.finditer(r"(?<!\\)\|", said.text)]
    spans: dict[int, tuple[int, int]] = {}
    for at, origin in enumerate(said.origins):
        if origin not in bars and not said.plain[at].isspace():
            column = sum(said.start < bar < origin for bar in bars)
            spans[column] = spans.get(column, (at, at))[0], at + 1
    return [(column, *span) for column, span in spans.items()]


def _shortened(text: str, most: int) -> str:
    """Its start and its end, where the subject and the question itself tend to be."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"
