"""Decides what of a reply its reader gets. It knows nothing of HTTP or of a reply's format."""

from dataclasses import asdict
from typing import Any

from flowtrust import Sentence, Verdict
from flowtrust.acting import Trimmer, is_sound, soundness

from flowtrust_serve.checking import ONLY_CALLS, Check
from flowtrust_serve.settings import Policy


class Gate:
    """Give it the early sentences, if there are any, and then `close` it.

    Attributes:
        check: Of the latest try.
        withholds: After `close`, whether some of that try was kept from the reader.
    """

    def __init__(self, policy: Policy, check: Check) -> None:
        self.check, self.withholds, self._fallback = check, False, policy.fallback
        self._trims = policy.on_fail == "trim" and not check.is_json
        self._may_retry, self._tries = policy.on_fail == "retry", 1
        self._trimmer, self._stopped = Trimmer(), False
        self._earlier: list[Sentence] = []  # what the reader has from the first try
        self._shown: list[Sentence] = []
        self._space = ""  # before the next text

    def take(self, sentence: Sentence) -> str:
        """The text that this sentence's verdict lets go."""
        assert self.check.chat is not None
        if not self._trims:  # the verdict decides about the rest, as this may be reasoning
            self._stopped |= bool(self.check.chat.obstacle) or not is_sound(sentence)
        return "" if self._stopped else self._spaced(self._add(sentence, is_sound(sentence)))

    async def feedback(self) -> str:
        """What to tell the upstream, if it is to try again and that can help."""
        outcome, chat = await self.check.outcome(), self.check.chat
        if not self._may_retry or not isinstance(outcome, Verdict) or self.check.calls:
            return ""
        if (chat and chat.obstacle) or not (advice := outcome.feedback()):
            return ""
        if not (shown := self._trimmer.shown):
            return advice
        seen = outcome.answer[shown[0].start : shown[-1].end]
        return f"{advice}\nThe reader already has this beginning, so write only the rest:\n{seen}"

    def restart(self, check: Check) -> str:
        """Go on to a second try. Returns what closes the first one's Markdown."""
        closing, self._earlier = self._trimmer.abandon(), self._trimmer.shown
        self.check, self._trimmer, self._stopped = check, Trimmer(), False
        self._may_retry, self._tries, self._space = False, 2, "\n\n" * bool(self._earlier)
        return closing

    async def close(self) -> str:
        """The rest of the text for the reader."""
        outcome, check, trimmer = await self.check.outcome(), self.check, self._trimmer
        begun = bool(trimmer.shown or self._earlier)
        if not isinstance(outcome, Verdict):
            self.withholds = outcome is not ONLY_CALLS
            text, self._shown = trimmer.abandon(), trimmer.shown
            return self._ended(text, begun) if self.withholds else check.text
        sound = soundness(outcome)
        self.withholds = not (all(sound) if self._trims and sound else outcome.passes)
        if not (self.withholds or trimmer.end or self._earlier):
            self._shown = [*outcome.sentences]
            return check.text
        if self.withholds and not self._trims:
            self._shown = trimmer.shown
            return self._ended(trimmer.abandon(), begun)
        pairs = [x for x in zip(outcome.sentences, sound, strict=True) if x[0].start >= trimmer.end]
        text = "".join(self._add(*pair) for pair in pairs)
        text += trimmer.finish(check.text) if sound else ""
        if self.withholds and not any(one.state == "supported" for one in trimmer.shown):
            self._shown = trimmer.shown * begun
            return self._ended(text * begun, begun)
        self._shown = trimmer.shown
        return self._spaced(text)

    async def field(self) -> dict[str, Any]:
        """The check's field, without a word that was withheld."""
        action = "trimmed" if self._trims and self._shown else "blocked"
        field = await self.check.field()
        field |= {"action": action if self.withholds else "passed", "tries": self._tries}
        if not self.withholds or not isinstance(verdict := await self.check.outcome(), Verdict):
            return field
        shown = {sentence.start for sentence in self._shown}
        blank = {"text": "", "doubtful": [], "citations": []}
        gone = [one for one in verdict.sentences if one.start not in shown]
        marks = [citation.text for one in gone for citation in one.citations]
        return field | {
            "answer": "",
            "sentences": [asdict(x) | (blank if x in gone else {}) for x in verdict.sentences],
            "caveats": [one for one in verdict.caveats if not any(mark in one for mark in marks)],
        }

    def _add(self, sentence: Sentence, keep: bool) -> str:
        repeats = sentence.state == "supported" and not sentence.text.endswith(":")
        repeats = repeats and any(sentence.text == one.text for one in self._earlier)
        return self._trimmer.add(self.check.text, sentence, keep and not repeats)

    def _spaced(self, text: str) -> str:
        if text:
            text, self._space = self._space + text, ""
        return text

    def _ended(self, text: str, begun: bool) -> str:
        """With the fallback, unless the turn goes on with a tool's call."""
        return text if self.check.calls else text + "\n\n" * begun + self._fallback
