"""An answer's statements: the units that are checked against the passages, one by one."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import regex

from flowtrust.errors import FlowtrustError
from flowtrust.text.citations import UNBRACKETED, Mark, Sources
from flowtrust.text.claims import Kind, kind_of
from flowtrust.text.layout import Form, Layout, Part
from flowtrust.text.markup import URL, Link, Plain
from flowtrust.text.tape import Tape

__all__ = ["Kind", "Link", "Mark", "Splitter", "Statement", "is_cut_off", "statements"]

# Words such as "in" and "to" are left out: they can end a sentence, as in "log in".
_DANGLING = regex.compile(
    r"(?r)[,，、،(]|\s(?:an?|the|and|or|but|because|although|whereas|than|such as|including|whose"
    r"|their|its|your)"
)
_STOPPED = regex.compile(r"(?r)[.!?。！？؟۔।][\"'”’)）」』*_]*(?:\s*\[[^\[\]]*\])*")
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")  # two stand for a word
_SOURCES_LABEL = regex.compile(
    r"(?i)\W*(?:(?:sources?|references?|citations?)(?: used| cited)?|source\(s\)|quellen?|fuentes?"
    r"|références?|refer[eê]ncias?|fontes?|источники?|المصادر|المصدر|المراجع"
    r"|来源|参考资料|参考文献|出典|参考資料) ?(?:[:：]|$)"
)


@dataclass(frozen=True)
class Statement:
    """A sentence, list item, heading, table row or block of code.

    `text` is `answer[start:end]`. `plain` is what the models read: no Markdown, citation marks
    or final stop. `origins` has the offset in the answer of each character of `plain`; the ", "
    between two cells of a table comes from their bar. `plain` is empty where there is nothing to
    read, as in "Sources: [2]", whose `marks` and `links` are still to be checked.
    """

    start: int
    end: int
    text: str
    plain: str
    origins: tuple[int, ...]
    kind: Kind
    marks: tuple[Mark, ...]
    form: Form = "prose"
    links: tuple[Link, ...] = ()


class Splitter:
    """Splits an answer as it arrives. How it is cut into pieces makes no difference.

    The exception is reasoning that ends in a lone "</think>": earlier pieces have returned it.

    `names` are the passages' own ids and titles, which count as marks in square brackets.
    """

    def __init__(self, names: Collection[str] = ()) -> None:
        self._sources = Sources(names)
        self._tape = Tape()
        self._layout = Layout(self._tape, self._sources)
        self._reading = self._layout.read()
        self._begun = self._in_sources = False
        self._label: list[Statement] = []  # a "Sources:" that waits for what it leads in

    def feed(self, piece: str) -> list[Statement]:
        """The statements that this piece completed."""
        if self._tape.ended:
            raise FlowtrustError("This answer is finished, so no more can be added to it.")
        self._tape.characters.extend(piece)
        return self._advance()

    def finish(self, piece: str = "") -> list[Statement]:
        """The statements of the last piece, and those that were waiting for the answer's end."""
        self._tape.characters.extend(piece)
        self._tape.ended = True
        return self._advance()

    def _advance(self) -> list[Statement]:
        next(self._reading, None)
        parts, self._layout.parts = self._layout.parts, []
        found = (_statement(part, self._tape, self._sources) for part in parts)
        said = (one for one in found if one.plain or one.links or not one.marks)
        return [kept for one in said for kept in self._outside_sources(one)]

    def _outside_sources(self, said: Statement) -> list[Statement]:
        """What is left to check of a statement, which may be part of a list of sources."""
        begun, self._begun = self._begun, True
        label = _SOURCES_LABEL.match(said.plain) if begun else None
        entry = said.plain[label.end() :] if label else said.plain
        numbered = begun and any(m.start == said.start and m.text[0] in "[【" for m in said.marks)
        waiting, self._label = self._label, []
        rest = URL.sub(" ", self._sources.without_names(entry))
        only_names = not regex.search(r"[^\s\p{P}]", regex.sub(r"\band\b", "", rest))
        if said.form == "code" or not (only_names and (label or numbered or self._in_sources)):
            self._in_sources = bool(label) or (self._in_sources and said.form == "item")
            return [*waiting, said]
        self._in_sources = True
        # Before a name, a number is the list's own, and cites nothing.
        cites = len(said.marks) > (numbered and any(map(str.isalnum, entry)))
        if cites or said.links:
            return [replace(said, plain="", origins=(), kind="no_claim")]
        self._label = [said] if label and not entry else []
        return []


def statements(answer: str, names: Collection[str] = ()) -> list[Statement]:
    """The statements of a whole answer, in order."""
    return Splitter(names).finish(answer)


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
    words = len(last.plain.split()) + len(_IDEOGRAPH.findall(last.plain)) // 2
    if part.form not in ("prose", "item") or _STOPPED.match(UNBRACKETED.sub("", last.text).strip()):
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
    marks, links = tuple(reduced.marks), tuple(reduced.links)
    return Statement(start, end, text, plain, origins, kind, marks, form, links)
