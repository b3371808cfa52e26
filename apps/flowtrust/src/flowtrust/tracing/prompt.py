"""From an example to tokens, knowing which characters of the user's text each token holds."""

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
from flowtrust.text.templates import Template
from flowtrust.tracing.encoding import Encoder, covering

PASSAGE_BREAK = "\n\n"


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
    """Builds prompts for one tokenizer and template."""

    def __init__(self, tokenizer: Any, template: Template) -> None:
        self._encoder, self._template = Encoder(tokenizer), template
        self._opening, self._closing = self._encoder.chat_frame() if template.chat else ("", "")
        self._bos = [] if template.chat else self._encoder.bos  # a chat template writes its own

    def build(self, example: Example) -> Prompt:
        if not example.question.strip():
            raise FlowtrustError("The field 'question' is empty.")
        if not example.retrieved:
            raise FlowtrustError("The field 'context' is empty.")
        template, context = self._template, PASSAGE_BREAK.join(example.passages)
        answer = example.answer or ""
        earlier = "".join(
            f"{template.between if role == 'user' else template.after + ' '}{content}"
            for role, content in example.history
            if role in ("user", "assistant")
        )
        parts = [
            self._opening + template.before,
            context,
            earlier + template.between,
            example.question,
            template.after + self._closing,
            "" if template.chat or not answer.strip() or answer[0].isspace() else " ",
            answer if answer.strip() else "",
        ]
        ends = list(accumulate(map(len, parts)))
        users = [(ends[0], ends[1]), (ends[2], ends[3]), (ends[5], ends[6])]
        users += [(ends[1], ends[1] + len(earlier))] * bool(earlier)
        pieces = [(token, 0, 0) for token in self._bos]
        pieces += islice(self._encoder.encode("".join(parts), users), MAX_TOKENS + 1)
        if len(pieces) > MAX_TOKENS:
            raise FlowtrustError(
                f"The prompt is over the limit of {MAX_TOKENS:,} tokens; shorten the context.",
                kind="too_large",
            )
        tokens, spans = [piece[0] for piece in pieces], covering([piece[1:] for piece in pieces])
        length = int((spans[:, 0] < ends[4]).sum())
        starts = accumulate(
            (len(text + PASSAGE_BREAK) for text in example.passages[:-1]), initial=0
        )
        return Prompt(
            example,
            tuple(tokens[:length]),
            context,
            tuple(starts),
            *_within(spans, *users[0], "context"),
            *_within(spans, *users[1], "question"),
            None if example.answer is None else tuple(tokens[length:]),
            (spans[length:] - ends[5]).clip(0),
        )


def _within(spans: Spans, start: int, end: int, field: str) -> tuple[range, Spans]:
    """The tokens that hold part of text[start:end], and their spans within that part."""
    inside = np.flatnonzero((spans[:, 1] > start) & (spans[:, 0] < end))
    if not len(inside):
        raise FlowtrustError(f"The field '{field}' holds nothing that the tokenizer can read.")
    tokens = range(inside[0], inside[-1] + 1)
    return tokens, spans[tokens].clip(start, end) - start
