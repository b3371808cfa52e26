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
        markers = {
            i for i, token in tokenizer.added_tokens_decoder.items() if token.content.strip()
        }
        self._markers = (markers | set(tokenizer.all_special_ids)) - {
            # Some vocabularies use the end-of-text marker for "unknown" too.
            tokenizer.unk_token_id if tokenizer.unk_token_id != tokenizer.eos_token_id else None
        }

    def chat_frame(self) -> tuple[str, str]:
        """What the chat template writes before and after one turn of the user's."""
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


def covering(offsets: Sequence[tuple[int, int]]) -> Spans:
    """Offsets without gaps: tokenizers that trim spaces leave gaps and zero-width tokens."""
    spans = np.array(offsets, np.int64).reshape(-1, 2)
    spans[:, 1] = np.maximum.accumulate(spans[:, 1])
    spans[1:, 0] = np.minimum(spans[1:, 0], spans[:-1, 1])
    return spans
