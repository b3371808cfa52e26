"""From an example to tokens, knowing which characters of the user's text each token holds."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any

import numpy as np

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.limits import MAX_TOKENS
from flowtrust.text.alignment import Spans
from flowtrust.text.templates import CONTEXT, QUESTION, Template
from flowtrust.tracing.chat import Frame, chat_frame
from flowtrust.tracing.encoding import Encoder, covering

PASSAGE_BREAK = "\n\n"
_PLACES = re.compile(f"({re.escape(CONTEXT)}|{re.escape(QUESTION)})")


@dataclass(frozen=True, eq=False)
class Prompt:
    """An example's tokens. `context_spans` index `context`, the passages joined by blank lines."""

    example: Example
    tokens: tuple[int, ...]
    context: str
    passage_starts: tuple[int, ...]
    context_tokens: range
    context_spans: Spans
    question_tokens: range
    question_spans: Spans
    # Only for a supplied answer. The spans index the answer.
    answer_tokens: tuple[int, ...] | None
    answer_spans: Spans
    # The template's own words and its system message.
    template: str = ""

    def passage_at(self, character: int) -> int:
        """The passage that holds a character of `context`."""
        return bisect_right(self.passage_starts, character) - 1

    def best_by_passage(
        self, spans: Sequence[tuple[int, int]], scores: Iterable[float]
    ) -> dict[int, float]:
        """For each passage that holds some of the spans of `context`, the best of their scores."""
        best: dict[int, float] = {}
        for (start, _), score in zip(spans, scores, strict=True):
            passage = self.passage_at(start)
            best[passage] = max(score, best.get(passage, score))
        return best

    def passage_tokens(self, passage: int) -> range:
        start, *later = self.passage_starts[passage:]
        end = later[0] - len(PASSAGE_BREAK) if later else len(self.context)
        first = np.searchsorted(self.context_spans[:, 1], start, "right")
        return self.context_tokens[first : np.searchsorted(self.context_spans[:, 0], end)]


class Prompter:
    """Builds prompts for one tokenizer, and a named template or the text of a user's own."""

    def __init__(self, tokenizer: Any, template: Template | str, system: str | None = None) -> None:
        self._encoder = Encoder(tokenizer)
        self._named = None if isinstance(template, str) else template
        self.chat = self._named.chat if self._named else bool(tokenizer.chat_template)
        self._bos = [] if self.chat else self._encoder.bos  # a chat template writes its own
        text = template if isinstance(template, str) else template.text
        if self.chat:
            frame = chat_frame(tokenizer, system is not None)
        else:
            # The question's first token must be predicted, and something must follow the context.
            opening = "\n" * (system or text).startswith(QUESTION)
            frame = Frame(opening, "\n\n" * bool(system), "\n" * text.endswith(CONTEXT), " ")
        self._lead = frame.lead
        self._wording = _PLACES.sub(" ", f"{system or ''} {text}")
        # Each part, and whether it is the frame's, which alone may have control tokens.
        self._parts = [(frame.opening, True)]
        for wording, following in ((system or "", frame.middle), (text, frame.closing)):
            self._parts += [*((part, False) for part in _PLACES.split(wording)), (following, True)]

    def build(self, example: Example, reminder: str = "") -> Prompt:
        """`reminder` goes straight after the context."""
        if not example.question.strip():
            raise FlowtrustError("The field 'question' is empty.")
        if not example.retrieved:
            raise FlowtrustError("The field 'context' is empty.")
        context, answer = PASSAGE_BREAK.join(example.passages), example.answer or ""
        filled, (after_context, before_question) = "", self._earlier(example)
        places, users = {}, []
        for part, framing in self._parts:
            start = len(filled)
            if part == CONTEXT:
                places[part] = start, start + len(context)
                filled += context + reminder + after_context
            elif part == QUESTION:
                filled += before_question + example.question
                places[part] = len(filled) - len(example.question), len(filled)
            else:
                filled += part
            users += [(start, len(filled))] * (not framing)
        prompt_end = len(filled)
        filled += self._lead * bool(answer[:1].strip())
        users.append((answer_start := len(filled), answer_start + len(answer)))
        filled += answer if answer.strip() else ""
        pieces = [(token, 0, 0) for token in self._bos]
        pieces += islice(self._encoder.encode(filled, users), MAX_TOKENS + 1)
        if len(pieces) > MAX_TOKENS:
            raise FlowtrustError(
                f"The prompt is over the limit of {MAX_TOKENS:,} tokens; shorten the context.",
                kind="too_large",
            )
        tokens, spans = [piece[0] for piece in pieces], covering([piece[1:] for piece in pieces])
        length = int((spans[:, 0] < prompt_end).sum())
        starts = accumulate(
            (len(text + PASSAGE_BREAK) for text in example.passages[:-1]), initial=0
        )
        return Prompt(
            example,
            tuple(tokens[:length]),
            context,
            tuple(starts),
            *_within(spans, *places[CONTEXT], "context"),
            *_within(spans, *places[QUESTION], "question"),
            None if example.answer is None else tuple(tokens[length:]),
            (spans[length:] - answer_start).clip(0),
            self._wording,
        )

    def _earlier(self, example: Example) -> tuple[str, str]:
        """The history, to go after the context in a named template, or else before the question."""
        turns = [turn for turn in example.history if turn[0] in ("user", "assistant")]
        if self._named is None:
            lines = "".join(f"{role.capitalize()}: {content}\n" for role, content in turns)
            return "", lines and f"{lines}User: "
        leads = {"user": self._named.between, "assistant": self._named.after + " "}
        return "".join(leads[role] + content for role, content in turns), ""


def _within(spans: Spans, start: int, end: int, field: str) -> tuple[range, Spans]:
    """The tokens that hold part of text[start:end], and their spans within that part."""
    inside = np.flatnonzero((spans[:, 1] > start) & (spans[:, 0] < end))
    if not len(inside):
        raise FlowtrustError(f"The field '{field}' holds nothing that the tokenizer can read.")
    tokens = range(inside[0], inside[-1] + 1)
    return tokens, spans[tokens].clip(start, end) - start
