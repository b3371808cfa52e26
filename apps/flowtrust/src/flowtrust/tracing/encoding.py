"""Text to tokens, so that what a user wrote can never become a control token."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from flowtrust.errors import FlowtrustError
from flowtrust.text.alignment import Spans


class Encoder:
    """Wraps a fast tokenizer. `bos` is what it puts before a text, if anything."""

    def __init__(self, tokenizer: Any) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise FlowtrustError(
                "Evidence needs a fast tokenizer, which gives character offsets.", kind="model"
            )
        self._tokenizer, bos = tokenizer, [tokenizer.bos_token_id]
        self.bos: list[int] = bos if tokenizer("a")["input_ids"][:1] == bos else []
        self._markers = _control_tokens(tokenizer)

    def encode(
        self, text: str, users: Sequence[tuple[int, int]], shift: int = 0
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
                yield from self.encode(text[start:middle], users, first)
                yield from self.encode(text[middle:end], users, middle + shift)
            else:
                yield token, first, last


def _control_tokens(tokenizer: Any) -> set[int]:
    """The special tokens, and other added ones that steer the model, such as Qwen's <think>.

    The rest are ordinary text: Gemma has added tokens for runs of spaces and for HTML tags.
    """
    template, found = str(tokenizer.chat_template or ""), set(tokenizer.all_special_ids)
    for number, token in tokenizer.added_tokens_decoder.items():
        text = token.content
        is_tag = text.startswith(("<", "[")) and text.endswith((">", "]"))
        steers = is_tag and (text[1] in "|｜" or text in template)
        if (token.special and text.strip()) or steers:
            found.add(number)
    # Some vocabularies use the end-of-text marker for "unknown" too.
    return found - ({tokenizer.unk_token_id} - {tokenizer.eos_token_id})


def covering(offsets: Sequence[tuple[int, int]]) -> Spans:
    """Offsets without gaps: tokenizers that trim spaces leave gaps and zero-width tokens."""
    spans = np.array(offsets, np.int64).reshape(-1, 2)
    spans[:, 1] = np.maximum.accumulate(spans[:, 1])
    spans[1:, 0] = np.minimum(spans[1:, 0], spans[:-1, 1])
    return spans
