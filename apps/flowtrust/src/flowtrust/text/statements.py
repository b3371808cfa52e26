"""An answer's statements: the units that are checked against the passages, one by one."""

from collections.abc import Collection
from dataclasses import dataclass

import regex

from flowtrust.errors import FlowtrustError
from flowtrust.text.citations import Mark, Sources
from flowtrust.text.claims import Kind, kind_of
from flowtrust.text.layout import Form, Layout, Part
from flowtrust.text.markup import Plain
from flowtrust.text.tape import Tape

__all__ = ["Kind", "Mark", "Splitter", "Statement", "is_cut_off", "statements"]

# Words such as "in" and "to" are left out: they can end a sentence, as in "log in".
_DANGLING = regex.compile(
    r"(?r)[,，、،(]|\s(?:an?|the|and|or|but|because|although|whereas|than|such as|including|whose"
    r"|their|its|your)"
)
_STOPPED = regex.compile(r"(?r)[.!?。！？؟۔।][\"'”’)*_]*(?:\s*\[[^\[\]]*\])*")


@dataclass(frozen=True)
class Statement:
    """A sentence, list item, heading, table row or block of code.

    `text` is `answer[start:end]`. `plain` is what the models read: no Markdown, citation marks
    or final stop. `origins` has the offset in the answer of each character of `plain`; the ", "
    between two cells of a table comes from their bar.
    """

    start: int
    end: int
    text: str
    plain: str
    origins: tuple[int, ...]
    kind: Kind
    marks: tuple[Mark, ...]
    form: Form = "prose"


class Splitter:
    """Splits an answer as it arrives. How it is cut into pieces makes no difference.

    `names` are the passages' own ids and titles, which count as marks in square brackets.
    """

    def __init__(self, names: Collection[str] = ()) -> None:
        self._sources = Sources(names)
        self._tape = Tape()
        self._layout = Layout(self._tape, self._sources)
        self._reading = self._layout.read()

    def feed(self, piece: str) -> list[Statement]:
        """The statements that this piece completed."""
        if self._tape.ended:
            raise FlowtrustError("This answer is finished, so no more can be added to it.")
        self._tape.characters.extend(piece)
        return self._advance()

    def finish(self) -> list[Statement]:
        """The statements that were waiting for the answer's end."""
        self._tape.ended = True
        return self._advance()

    def _advance(self) -> list[Statement]:
        next(self._reading, None)
        parts, self._layout.parts = self._layout.parts, []
        found = (_statement(part, self._tape, self._sources) for part in parts)
        return [statement for statement in found if statement.plain or not statement.marks]


def statements(answer: str, names: Collection[str] = ()) -> list[Statement]:
    """The statements of a whole answer, in order."""
    splitter = Splitter(names)
    return splitter.feed(answer) + splitter.finish()


def is_cut_off(answer: str) -> bool:
    """Whether the answer clearly stops in the middle, as it does at a limit on tokens."""
    tape, sources = Tape(), Sources()
    tape.characters, tape.ended = list(answer), True
    layout = Layout(tape, sources)
    next(layout.read(), None)
    if layout.unclosed or not layout.parts:
        return layout.unclosed
    *earlier, part = layout.parts
    last = _statement(part, tape, sources)
    if regex.fullmatch(r"\s+\d+[.)]\s*", answer[part.end :]):  # an item's number, and no item
        return True
    words = len(last.plain.split())
    if part.form not in ("prose", "item") or _STOPPED.match(last.text):
        return False
    if _DANGLING.match(last.text):
        return words > 3 or (bool(earlier) and part.form == "prose")
    if part.form == "item" or last.kind != "claim" or not last.text[-1].isalnum():
        return False
    # A missing stop means something only where the writer has been using them.
    if earlier and _STOPPED.match(before := tape.text(earlier[-1].start, part.start).rstrip()):
        same_line = "\n" not in tape.text(earlier[-1].start + len(before), part.start)
        return "://" not in last.plain and (same_line or (words > 5 and ":" not in last.plain))
    return (
        words > 5
        and regex.search(r", (?:and|or|but) \p{Ll}+$", last.plain) is not None
        and (any(len(item.split()) > 2 for item in last.plain.split(", ")[1:-1]))
    )


def _statement(part: Part, tape: Tape, sources: Sources) -> Statement:
    start, end, form = part
    text = tape.text(start, end)
    reduced = Plain(text, start)
    if form != "code":
        reduced.strip_markup(sources)
    if form in ("header", "row"):
        reduced.join_cells()
    plain, origins = reduced.read(final_stop=form == "code")
    kind = kind_of(plain, form)
    return Statement(start, end, text, plain, origins, kind, tuple(reduced.marks), form)
