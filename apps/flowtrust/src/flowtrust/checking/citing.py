"""Which passage a statement's mark names, and which of its links no passage has."""

from collections.abc import Iterator

import regex

from flowtrust.example import Example
from flowtrust.text.statements import Statement
from flowtrust.verdict import Citation, Doubt


def citations_of(example: Example, said: Statement) -> tuple[Citation, ...]:
    """A vendor's mark that can't be traced to any of the passages is left out."""
    return tuple(
        Citation(mark.start, mark.end, mark.text, _named(example, mark.name), False)
        for mark in said.marks
        if mark.name
    )


def invented_links(example: Example, said: Statement) -> Iterator[Doubt]:
    """An address that is nearly right leads somewhere else, so it must be there whole."""
    texts = *example.passages, *example.names, example.question
    for link in said.links:
        bare = regex.sub(r"(?i)^(?:https?://|mailto:)(?:www\.)?|^www\.|/?(?:#.*)?$", "", link.url)
        escaped = regex.escape(bare).replace("/", r"\\?/")  # JSON may escape a slash
        whole = regex.compile(rf"(?i)(?<![\w-]|(?<!www)\.){escaped}(?!/?[\w-]|\.\w)")
        if bare and not any(whole.search(text) for text in texts):
            yield Doubt(
                link.start,
                link.end,
                said.text[link.start - said.start : link.end - said.start],
                1.0,
            )


def _named(example: Example, name: str) -> int | None:
    """The passage with that id or title, or else at that number, counting from 1."""
    for names in (example.passage_ids, example.titles):
        folded = [one and one.casefold() for one in names]
        if name.casefold() in folded:
            return folded.index(name.casefold())
    numbered = name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(example.passages)
    return int(name) - 1 if numbered else None
