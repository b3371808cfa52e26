"""Where a generated answer ends."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import Any

import numpy as np
from relevance_shapley import sentence_spans

from flowtrust.text.alignment import Spans


class Stop:
    """The stop rule for one tokenizer, and the text of the tokens that it kept.

    An answer ends with its first line or sentence. A `whole` one goes on until the model ends it,
    or writes `until`.
    """

    def __init__(
        self,
        tokenizer: Any,
        end_tokens: int | Sequence[int] | None,
        whole: bool = False,
        until: str | None = None,
    ) -> None:
        self._tokenizer, self._whole, self._until = tokenizer, whole, until
        listed = [end_tokens] if isinstance(end_tokens, int) else end_tokens or []
        self._ends = {*listed, tokenizer.eos_token_id}

    def __call__(self, tokens: Sequence[int]) -> int | None:
        """None while the answer may go on; then how many of its tokens to keep."""
        ended = tokens[-1] in self._ends
        text = self._decode(tokens[:-1] if ended else tokens)
        if not ended and not self._runs_over(text):
            return None
        answer = self._answer(text)
        # None if the newest token still holds part of the answer: it must pass through the model.
        return next((n for n in range(len(tokens)) if answer in self._decode(tokens[:n])), None)

    def text(self, tokens: Sequence[int]) -> str:
        return self._answer(self._decode(tokens))

    def spans(self, tokens: Sequence[int]) -> Spans:
        """Each token's characters in `text(tokens)`. A part of a character counts as all of it."""
        texts = [self._decode(tokens[:n]) for n in range(len(tokens) + 1)]
        whole, answer = texts[-1], self._answer(texts[-1])
        agreed = [len(commonprefix([text, whole])) for text in texts]  # noqa: RUF071
        spans = np.array([agreed[:-1], agreed[1:]], np.int64).T
        spans[:, 1] = np.maximum(spans[:, 1], spans[:, 0] + 1)
        return np.asarray((spans - whole.find(answer)).clip(0, len(answer)))

    def _runs_over(self, text: str) -> bool:
        if self._whole:
            return self._until is not None and self._until in text.lstrip()
        return bool(text.strip()) and ("\n" in text.lstrip() or len(sentence_spans(text)) > 1)

    def _answer(self, text: str) -> str:
        if self._whole:
            text = (text.lstrip().partition(self._until)[0] if self._until else text).strip()
            if text and len(sentence_spans(text)) > 1:
                return text
        return first_sentence(text)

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
