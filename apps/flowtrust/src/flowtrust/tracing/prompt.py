"""From an example to tokens, knowing which characters of the user's text each token holds."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any

import numpy as np

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.limits import MAX_TOKENS
from flowtrust.text.alignment import Spans
from flowtrust.text.templates import Template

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
        if not getattr(tokenizer, "is_fast", False):
            raise FlowtrustError(
                "Evidence needs a fast tokenizer, which gives character offsets.", kind="model"
            )
        self._tokenizer, self._template = tokenizer, template
        self._opening, self._closing = self._chat_frame() if template.chat else ("", "")
        # A chat template writes its own BOS. Otherwise add one where the tokenizer would.
        bos = [tokenizer.bos_token_id]
        self._bos = bos if not template.chat and tokenizer("a")["input_ids"][:1] == bos else []
        markers = {
            i for i, token in tokenizer.added_tokens_decoder.items() if token.content.strip()
        }
        self._markers = (markers | set(tokenizer.all_special_ids)) - {
            # Some vocabularies use the end-of-text marker for "unknown" too.
            tokenizer.unk_token_id if tokenizer.unk_token_id != tokenizer.eos_token_id else None
        }

    def build(self, example: Example) -> Prompt:
        template, context = self._template, PASSAGE_BREAK.join(example.passages)
        answer = example.answer or ""
        parts = [
            self._opening + template.before,
            context,
            template.between,
            example.question,
            template.after + self._closing,
            "" if template.chat or not answer.strip() or answer[0].isspace() else " ",
            answer if answer.strip() else "",
        ]
        ends = list(accumulate(map(len, parts)))
        users = [(ends[0], ends[1]), (ends[2], ends[3]), (ends[5], ends[6])]
        pieces = [(token, 0, 0) for token in self._bos]
        pieces += islice(self._encode("".join(parts), users), MAX_TOKENS + 1)
        if len(pieces) > MAX_TOKENS:
            raise FlowtrustError(
                f"The prompt is over the limit of {MAX_TOKENS:,} tokens; shorten the context.",
                kind="too_large",
            )
        tokens, spans = [piece[0] for piece in pieces], _covering([piece[1:] for piece in pieces])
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

    def _chat_frame(self) -> tuple[str, str]:
        if not self._tokenizer.chat_template:
            raise FlowtrustError(
                "This tokenizer has no chat template; choose another template.", kind="model"
            )
        # The frame is rendered around a placeholder, so the user's text never meets Jinja.
        slot = "\ue000"
        frame = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": slot}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        opening, _, closing = frame.partition(slot)
        return opening, closing

    def _encode(
        self, text: str, users: list[tuple[int, int]], shift: int = 0
    ) -> Iterator[tuple[int, int, int]]:
        """Yield (token, start, end). A control token in the user's text becomes plain ones."""
        encoded = self._tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        for token, (start, end) in zip(
            encoded["input_ids"], encoded["offset_mapping"], strict=True
        ):
            first, last = start + shift, end + shift
            spelt = token in self._markers and any(a < last and first < b for a, b in users)
            if spelt and end - start > 1:
                middle = (start + end) // 2
                yield from self._encode(text[start:middle], users, first)
                yield from self._encode(text[middle:end], users, middle + shift)
            else:
                yield token, first, last


def _covering(offsets: list[tuple[int, int]]) -> Spans:
    """Offsets without gaps: tokenizers that trim spaces leave gaps and zero-width tokens."""
    spans = np.array(offsets, np.int64).reshape(-1, 2)
    spans[:, 1] = np.maximum.accumulate(spans[:, 1])
    spans[1:, 0] = np.minimum(spans[1:, 0], spans[:-1, 1])
    return spans


def _within(spans: Spans, start: int, end: int, field: str) -> tuple[range, Spans]:
    """The tokens that hold part of text[start:end], and their spans within that part."""
    inside = np.flatnonzero((spans[:, 1] > start) & (spans[:, 0] < end))
    if not len(inside):
        raise FlowtrustError(f"The field '{field}' holds nothing that the tokenizer can read.")
    tokens = range(inside[0], inside[-1] + 1)
    return tokens, spans[tokens].clip(start, end) - start
