"""Where a generated answer ends: at the end of its first line or sentence."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import Any

import numpy as np
from relevance_shapley import sentence_spans

from flowtrust.text.alignment import Spans


class Stop:
    """The stop rule for one tokenizer, and the text of the tokens that it kept."""

    def __init__(self, tokenizer: Any, end_tokens: int | Sequence[int] | None) -> None:
        self._tokenizer = tokenizer
        listed = [end_tokens] if isinstance(end_tokens, int) else end_tokens or []
        self._ends = {*listed, tokenizer.eos_token_id}

    def __call__(self, tokens: Sequence[int]) -> int | None:
        """None while the answer may go on; then how many of its tokens to keep."""
        ended = tokens[-1] in self._ends
        text = self._decode(tokens[:-1] if ended else tokens)
        if not ended and not _runs_over(text):
            return None
        answer = first_sentence(text)
        # None if the newest token still holds part of the answer: it must pass through the model.
        return next((n for n in range(len(tokens)) if answer in self._decode(tokens[:n])), None)

    def text(self, tokens: Sequence[int]) -> str:
        return first_sentence(self._decode(tokens))

    def spans(self, tokens: Sequence[int]) -> Spans:
        """Each token's characters in `text(tokens)`. A part of a character counts as all of it."""
        texts = [self._decode(tokens[:n]) for n in range(len(tokens) + 1)]
        whole, answer = texts[-1], first_sentence(texts[-1])
        agreed = [len(commonprefix([text, whole])) for text in texts]  # noqa: RUF071
        spans = np.array([agreed[:-1], agreed[1:]], np.int64).T
        spans[:, 1] = np.maximum(spans[:, 1], spans[:, 0] + 1)
        return np.asarray((spans - whole.find(answer)).clip(0, len(answer)))

    def _decode(self, tokens: Sequence[int]) -> str:
        text: str = self._tokenizer.decode(
            list(tokens), skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text


def first_sentence(text: str) -> str:
    """The first line or sentence, less its full stop. "3.5", "U.S." and "St. Louis" stay whole."""
    if not text.strip():
        return ""
    start, end = sentence_spans(text)[0]
    sentence = text[start:end].strip()
    # The stop belongs to an abbreviation if a capital after it would start no new sentence.
    ends_it = sentence.endswith((".", "。")) and len(sentence_spans(f"{sentence} Navy")) > 1
    return sentence[:-1].rstrip() if ends_it else sentence


def _runs_over(text: str) -> bool:
    return bool(text.strip()) and ("\n" in text.lstrip() or len(sentence_spans(text)) > 1)
