"""Takes sentences out of Markdown, whole or as it arrives, and leaves it well-formed."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from flowtrust.acting.rules import passes, soundness

if TYPE_CHECKING:
    from flowtrust.verdict import Sentence, Verdict

# A line introduces the deeper ones after it. A heading's depth is its level.
_BOLD_LINE, _PROSE, _HEADER, _ROW, _NESTED = 7, 8, 9, 10, 11
_REASONING = re.compile(r"(?s)\A.*</think(?:ing)?>\s*|\A\s*<think(?:ing)?>.*")
_FENCE = re.compile(r"(?m)^([ \t>]*(?:`{3,}|~{3,})).*")
_TABLE_RULE = re.compile(r"[ \t]*\r?\n[-|: \t]+")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=[^\s*])|(?<=[^\s*])(\*{1,3})(?![\w*])")


def trimmed(verdict: "Verdict") -> str:
    if not verdict.sentences:
        return verdict.answer if passes(verdict) else ""
    return verdict.answer if all(soundness(verdict)) else _trim(verdict)[0]


def withheld(verdict: "Verdict", on_fail: Literal["block", "trim"]) -> list["Sentence"]:
    """The sentences of a whole reply that its reader does not get."""
    if on_fail == "block":
        return [] if passes(verdict) else [*verdict.sentences]
    shown = {sentence.start for sentence in _trim(verdict)[1].shown}
    return [sentence for sentence in verdict.sentences if sentence.start not in shown]


def _trim(verdict: "Verdict") -> tuple[str, "Trimmer"]:
    trimmer, pairs = Trimmer(), zip(verdict.sentences, soundness(verdict), strict=True)
    pieces = [trimmer.add(verdict.answer, sentence, sound) for sentence, sound in pairs]
    return "".join(pieces) + trimmer.finish(verdict.answer), trimmer


@dataclass
class _Line:
    """A line, or a block of code. Its `marker` is written before its first sentence that stays."""

    depth: int = 0
    marker: str = ""
    code: bool = False
    shown: bool = False
    takes_deeper: bool = False


@dataclass
class _Piece:
    sentence: "Sentence"
    depth: int
    space: str
    text: str


class Trimmer:
    """Takes an answer's sentences in order, and gives the text that may be shown.

    A heading, lead-in or table header waits until something under it stays. When one is removed,
    what it introduced goes too, or "dogs" could end up under the list of what is allowed.
    Reasoning is left out, since nothing checked it.

    Attributes:
        end: How much of the answer has been taken.
        shown: The sentences that were given out.
    """

    def __init__(self) -> None:
        self.end, self.shown = 0, list["Sentence"]()
        self._line, self._waiting = _Line(), list[_Piece]()
        self._space = ""  # the widest since the last sentence that stayed
        self._cut = False  # whether a sentence has been removed since then
        self._removed_depth: int | None = None
        self._has_heading = False
        self._open = self._open_shown = ""  # emphasis that runs on, in the answer and as shown

    def add(self, answer: str, sentence: "Sentence", keep: bool) -> str:
        """`answer` reaches at least to the sentence's end."""
        closing, gap = self._close(answer[self.end : sentence.start])
        if not self.end or ("\n" in gap and not self._line.code):
            gap = self._begin_line(gap, sentence.text)
        self.end, line = sentence.end, self._line
        self._space = max(gap, self._space, key=lambda space: space.count("\n"))
        keep = keep and self._removed_depth is None
        leads = sentence.text.rstrip("*_").endswith((":", "：")) or line.depth == _HEADER
        is_heading, opened = line.depth < _PROSE, self._open
        self._open = "" if line.code else _still_open(opened, sentence.text)
        if not keep:
            orphans = line.depth >= _NESTED and not line.shown
            line.takes_deeper = leads or orphans or (is_heading and self._has_heading)
            closing, self._open_shown, self._cut = closing + self._open_shown, "", True
            return closing
        text = ("" if line.shown else line.marker) + ("" if self._open_shown else opened)
        space = self._space if self.shown or self._waiting else ""
        self._waiting.append(_Piece(sentence, line.depth, space, text + sentence.text))
        self._space, self._cut, self._open_shown = "", False, self._open
        self._has_heading |= is_heading
        line.shown, line.takes_deeper = True, False
        waits = sentence.state == "no_claim" and (leads or is_heading) and not line.code
        return closing + ("" if waits else self._release())

    def finish(self, answer: str) -> str:
        closing, rest = self._close(answer[self.end :])
        return closing if self._cut else closing + self._release() + rest

    def abandon(self) -> str:
        """In place of `finish`: what closes the Markdown that was given out."""
        line = self._line
        fence = _FENCE.search(line.marker) if line.code and line.shown else None
        closing = f"\n{fence[1]}" if fence else ""
        return closing + ("" if self._waiting else self._open_shown)

    def _close(self, gap: str) -> tuple[str, str]:
        """Split off a closing fence, or the rule under a header, which go with the line before."""
        line = self._line
        if not self.end:
            return "", _REASONING.sub("", gap)
        if line.code:
            match = _FENCE.search(gap)
        else:
            match = _TABLE_RULE.match(gap) if line.depth == _HEADER else None
        if match is None:
            return "", _REASONING.sub("\n", gap)
        line.code, closing, rest = False, gap[: match.end()] * line.shown, gap[match.end() :]
        if self._waiting:
            self._waiting[-1].text += closing
            return "", rest
        return closing, rest

    def _begin_line(self, gap: str, text: str) -> str:
        """Returns the space between the lines."""
        before, fence = self._line, _FENCE.search(gap)
        at = gap.rfind("\n", 0, fence.start() if fence else len(gap)) + 1
        if fence and "\n" not in gap[fence.end() :]:
            fence = None
        space, marker = gap[:at], gap[at:]
        in_table = before.depth in (_HEADER, _ROW) and space.count("\n") == 1
        depth = _NESTED + len(marker) - len(marker.lstrip())
        if not fence and "#" in marker:
            depth = min(marker.count("#"), 6)
        elif not fence and not marker.strip("> ") and "|" in text:
            depth = _ROW if in_table else _HEADER
        elif not marker.lstrip("> ") and not marker.startswith(" "):
            depth = _BOLD_LINE if re.fullmatch(r"\*\*[^*.!?]+\*\*:?", text) else _PROSE
        if before.takes_deeper and self._removed_depth is None:
            self._removed_depth = before.depth
        if self._removed_depth is not None and depth <= self._removed_depth:
            self._removed_depth = None
        while self._cut and self._waiting and self._waiting[-1].depth >= depth:
            self._space = max(self._waiting.pop().space, self._space, key=len)
        self._line, self._open, self._open_shown = _Line(depth, marker, bool(fence)), "", ""
        return space

    def _release(self) -> str:
        pieces, self._waiting = self._waiting, []
        self.shown += [piece.sentence for piece in pieces]
        return "".join(piece.space + piece.text for piece in pieces)


def _still_open(emphasis: str, text: str) -> str:
    for opening, closing in _EMPHASIS.findall(text):
        emphasis = emphasis.removesuffix(closing) + opening
    return emphasis
