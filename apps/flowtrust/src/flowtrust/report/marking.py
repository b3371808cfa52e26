"""A checked sentence, as the terminal and the page both show it."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

# The words before a sentence's first piece of evidence, by its state.
LEADS = {"supported": "From", "unsupported": "Nearest is", "contradicted": "Against"}
_FIRM = 0.8  # a supported sentence under this probability is shown as weak


class Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Doubted(Span, Protocol):
    @property
    def text(self) -> str: ...
    @property
    def doubtful(self) -> Sequence[Span]: ...


def look(sentence: Any) -> str:
    """Its state, but "disputed" or "weak" for support that a reader should look at."""
    if sentence.disputed_by:
        return "disputed"
    is_weak = sentence.state == "supported" and sentence.confidence < _FIRM
    return "weak" if is_weak else sentence.state or "own"


def weakest(sentences: Sequence[Any]) -> int:
    """The index of the sentence to look at first."""
    doubts = [(not one.disputed_by, one.confidence or 0) for one in sentences]
    return doubts.index(min(doubts))


def place(evidence: Any) -> str:
    return evidence.passage_id or f"passage {evidence.passage + 1}"


def sources(sentences: Sequence[Any], passage: int) -> list[tuple[int, int, int]]:
    """The spans of a passage that sentences rest on, each with its sentence's index."""
    return [
        (span.start, span.end, at)
        for at, one in enumerate(sentences)
        for span in (*one.evidence, one.disputed_by)
        if span and span.passage == passage
    ]


def marked(sentence: Doubted) -> Iterator[tuple[str, bool]]:
    """Its text in pieces, each with whether it is doubtful."""
    return pieces(sentence.text, sentence.doubtful, sentence.start)


def pieces(text: str, spans: Sequence[Span], shift: int = 0) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is in a span. A span inside another is ignored."""
    at = 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        start, end = max(at, span.start - shift), span.end - shift
        if start < end:
            yield text[at:start], False
            yield text[start:end], True
            at = end
    yield text[at:], False
