"""Reads the model-written answers in `written/`, whose README gives the format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).with_name("written")
UNSUPPORTED = ("invented", "presumed", "unknown")
CONTRADICTED = (
    *("absence", "attribution", "condition", "date", "entity", "merged", "modality", "negation"),
    *("number", "order", "reasoning", "role", "scope", "status", "unit"),
)
_LINE = re.compile(r"(?:(?P<tag>[TN])|F (?P<kind>\w+)): (?P<text>.+?)(?: @@ (?P<quotes>.+))?")
_MARKED = re.compile(r"\{\{(.+?)\}\}")
_OWN_LINE = re.compile(r"[-*|#] ?|\d+\. |```")


@dataclass(frozen=True)
class Line:
    """One statement of an answer.

    Attributes:
        kind: "true", "no_claim", or the kind of slip.
        wrong: The spans of `text` that are wrong.
        evidence: The words that decide it, as (passage, start, end).
        twins: False statements that can stand in its place.
    """

    text: str
    kind: str
    wrong: tuple[tuple[int, int], ...]
    evidence: tuple[tuple[int, int, int], ...]
    twins: list["Line"] = field(default_factory=list)


@dataclass(frozen=True)
class Exchange:
    """A question on one source, and its true answer."""

    source: str
    passages: tuple[str, ...]
    history: tuple[tuple[str, str], ...]
    question: str
    lines: list[Line] = field(default_factory=list)

    def answers(self) -> Iterator[list[Line]]:
        """The true answer, and then each that differs from it by one slip."""
        yield self.lines
        for at, line in enumerate(self.lines):
            for twin in line.twins:
                yield [*self.lines[:at], twin, *self.lines[at + 1 :]]


def joined(lines: list[Line]) -> tuple[str, list[int]]:
    """The answer's text, and where each line starts in it."""
    text, starts, was_block = "", [], False
    for line in lines:
        is_block = bool(_OWN_LINE.match(line.text)) or text.count("```") % 2 == 1
        if text:
            gap = "\n\n" if was_block or text[-1] in ":：" else " " * (text[-1] not in "。！？")
            text += "\n" if is_block else gap
        starts.append(len(text))
        text, was_block = text + line.text, is_block
    return text, starts


def read_exchanges(path: Path) -> Iterator[Exchange]:
    """Raises ValueError, which names the source and the line, if the file is malformed."""
    for block in re.split(r"(?m)^=== ", path.read_text(encoding="utf-8"))[1:]:
        source, *asked = re.split(r"(?m)^\?\?\?", block)
        name, *passages = (part.strip() for part in re.split(r"(?m)^--- passage$", source))
        for part in asked:
            try:
                yield _exchange(name, tuple(passages), part)
            except ValueError as error:
                raise ValueError(f"{path.name}, source {name}: {error}") from None


def _exchange(name: str, passages: tuple[str, ...], text: str) -> Exchange:
    question, *rows = text.splitlines()
    history: list[tuple[str, str]] = []
    lines: list[Line] = []
    for row in filter(str.strip, rows):
        role, _, content = row.partition(": ")
        if role in ("user", "assistant"):
            history.append((role, content))
        elif (line := _line(row.rstrip(), passages)).kind in ("true", "no_claim"):
            lines.append(line)
        elif lines:
            lines[-1].twins.append(line)
        else:
            raise ValueError(f"no true line comes before {row!r}")
    return Exchange(name, passages, tuple(history), question.strip(), lines)


def _line(row: str, passages: tuple[str, ...]) -> Line:
    match = _LINE.fullmatch(row)
    if not match or match["kind"] not in (None, *UNSUPPORTED, *CONTRADICTED):
        raise ValueError(f"can't read {row!r}")
    wrong = tuple(
        (mark.start() - 4 * at, mark.end() - 4 * at - 4)
        for at, mark in enumerate(_MARKED.finditer(match["text"]))
    )
    if bool(wrong) != bool(match["kind"]):
        raise ValueError(f"false lines, and only those, mark their wrong words: {row!r}")
    quotes = match["quotes"].split(" ;; ") if match["quotes"] else []
    evidence = tuple(_place(quote.strip(), passages) for quote in quotes)
    kind = match["kind"] or {"T": "true", "N": "no_claim"}[match["tag"]]
    return Line(_MARKED.sub(r"\1", match["text"]), kind, wrong, evidence)


def _place(quote: str, passages: tuple[str, ...]) -> tuple[int, int, int]:
    for at, passage in enumerate(passages):
        if (start := passage.find(quote)) >= 0:
            return at, start, start + len(quote)
    raise ValueError(f"no passage has the words {quote!r}")
