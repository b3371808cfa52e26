"""A checked sentence, as the terminal and the page both show it."""

from collections.abc import Iterator, Sequence
from typing import Protocol

# The words before a sentence's first piece of evidence, by its state.
LEADS = {"supported": "From", "unsupported": "Nearest is", "contradicted": "Against"}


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
