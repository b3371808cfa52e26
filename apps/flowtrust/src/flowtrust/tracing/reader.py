"""The model as a reader: it takes the passages first, and then someone else's answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from flow_attrib import Follower, Place, Reading

from flowtrust.errors import FlowtrustError, blaming
from flowtrust.example import Example
from flowtrust.limits import MAX_TOKENS
from flowtrust.text.alignment import Spans
from flowtrust.text.passages import Part, in_parts, units_of
from flowtrust.tracing.chat import Frame, chat_frame
from flowtrust.tracing.encoding import Encoder, covering

# As shares of the model's depth: where its states are kept, and where its flow is followed.
_DEPTHS, _FLOW = (0.4, 0.55, 0.7), (0.55, 0.85)
# In tokens. A small window gives a half to the passages, and a quarter to each of the others.
_PART, _ANSWER, _DIALOGUE = 3072, 1024, 1024
_ASK, _SUMMARISE = "\nAnswer from the text above.", "Summarise the text above."


@dataclass(frozen=True, eq=False)
class Read:
    """A text's signals. `spans` are its tokens' characters."""

    reading: Reading
    tokens: tuple[int, ...]
    spans: Spans


class Reader:
    """Opens a `Sitting` on each part of an example's passages."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        layers = model.config.get_text_config().num_hidden_layers
        first, last = (int(share * layers) for share in _FLOW)
        with blaming("model"):
            depths = [int(share * layers) for share in _DEPTHS]
            self.follower = Follower(model, depths, range(first, last + 1))
        self._encoder, window = Encoder(tokenizer), self.follower.window
        self.answer_room = min(_ANSWER, window // 4)
        self._part_room, self._dialogue_room = min(_PART, window // 2), min(_DIALOGUE, window // 8)
        frame = chat_frame(tokenizer) if tokenizer.chat_template else Frame("", "", "\n\n", "")
        self._frame, self.spaces_reply = (frame.opening, frame.closing), bool(frame.lead)
        self._bos = [] if tokenizer.chat_template else self._encoder.bos
        self._recent: Place | None = None

    def forget(self) -> None:
        """Free what was kept of the last prompt."""
        self._recent = None

    def parts(self, example: Example) -> list[Part]:
        """None, if nothing was retrieved."""
        self.require_size("context", "\n".join(example.passages))
        return in_parts(units_of(example.passages, example.titles), self.size, self._part_room)

    def require_size(self, field: str, text: str) -> None:
        # No token is shorter than a byte, so a short text need not be counted.
        if 4 * len(text) > MAX_TOKENS and self.size(text) > MAX_TOKENS:
            raise FlowtrustError(
                f"The {field} is over the limit of {MAX_TOKENS:,} tokens; shorten it.",
                kind="too_large",
            )

    def dialogue(self, example: Example) -> tuple[str, int]:
        """The latest turns that fit before the question, and how many earlier ones do not."""
        room = self._dialogue_room - (asked := self.size(example.question))
        if room < 0:
            raise FlowtrustError(
                f"The question has {asked:,} tokens; the limit is {self._dialogue_room:,}.",
                kind="too_large",
            )
        turns: list[str] = []
        for role, content in reversed(example.history):
            line = f"{role.capitalize()}: {' '.join(content.split())}\n"
            if (room := room - self.size(line)) < 0:
                break
            turns.insert(0, line)
        return "".join(turns), len(example.history) - len(turns)

    def open(self, example: Example, part: Part) -> "Sitting":
        """Read a part and the question. What the last prompt shares with them is not read again."""
        question, (opening, closing) = " ".join(example.question.split()), self._frame
        turns = f"\n\n{self.dialogue(example)[0]}"
        texts = [opening, part.text, turns + "Question:" * bool(question)]
        texts += [f" {question}" * bool(question), (_ASK if question else _SUMMARISE) + closing]
        # One by one, so that the passages' tokens don't depend on what follows them.
        pieces = [self.encode(text, plain=0 < at < 4) for at, text in enumerate(texts)]
        ends = [*accumulate((len(tokens) for tokens, _ in pieces), initial=len(self._bos))]
        prompt = [*self._bos, *(token for tokens, _ in pieces for token in tokens)]
        self._recent = place = self.follower.start(prompt, self._recent)
        return Sitting(self, place, range(ends[1], ends[2]), pieces[1][1], prompt[: ends[3]])

    def encode(self, text: str, plain: bool = True) -> tuple[tuple[int, ...], Spans]:
        """Tokens and their characters. `plain` text has no control tokens."""
        pieces = [*self._encoder.encode(text, [(0, len(text))] * plain)]
        return tuple(piece[0] for piece in pieces), covering([piece[1:] for piece in pieces])

    def size(self, text: str) -> int:
        return len(self.encode(text)[0])


class Sitting:
    """One part of the passages has been read, and an answer's statements follow it in order.

    Attributes:
        context_spans: The characters of the part that each of its tokens holds.
    """

    def __init__(
        self, reader: Reader, start: Place, context: range, spans: Spans, lead: Sequence[int]
    ) -> None:
        self._reader, self._context, self._before_question = reader, context, lead
        self._start = self._place = start
        self.context_spans = spans

    def read(self, texts: Sequence[str]) -> list[Read]:
        """Read on. It makes no difference how the texts are spread over calls.

        Once the answer has filled its room, the reader forgets its earlier statements.
        """
        reads: list[Read] = []
        waiting: list[tuple[tuple[int, ...], Spans]] = []
        used = len(self._place) - len(self._start)
        for text in texts:
            tokens, spans = self._encoded(text, spaced=used > 0)
            if used and used + len(tokens) > self._reader.answer_room:
                reads += self._pass(waiting)
                self._place, waiting, used = self._start, [], 0
                tokens, spans = self._encoded(text, spaced=False)
            waiting.append((tokens, spans))
            used += len(tokens)
        return reads + self._pass(waiting)

    def read_question(self, question: str) -> Read:
        """The question's own signals, which tell whether the part has an answer to it."""
        follower = self._reader.follower
        tokens, spans = self._encoded(question, spaced=True)
        place = follower.start(self._before_question, self._start)
        return Read(follower.read(place, tokens, self._context)[0], tokens, spans)

    def _encoded(self, text: str, spaced: bool) -> tuple[tuple[int, ...], Spans]:
        spaced = spaced or self._reader.spaces_reply
        stop = "." * (text[-1] not in "!?:;！？。")
        tokens, spans = self._reader.encode(" " * spaced + text + stop)
        return tokens, np.asarray(spans - spaced).clip(0)

    def _pass(self, pieces: Sequence[tuple[tuple[int, ...], Spans]]) -> list[Read]:
        if not pieces:
            return []
        tokens = [token for own, _ in pieces for token in own]
        if len(self._place) + len(tokens) > self._reader.follower.window:
            raise FlowtrustError(
                f"A statement of {len(tokens):,} tokens does not fit in the model's window of "
                f"{self._reader.follower.window:,} beside the passages; use a larger model.",
                kind="too_large",
            )
        reading, self._place = self._reader.follower.read(self._place, tokens, self._context)
        ends = accumulate(len(own) for own, _ in pieces)
        return [
            Read(reading[end - len(own) : end], own, spans)
            for end, (own, spans) in zip(ends, pieces, strict=True)
        ]
