"""A pair as tokens: [CLS] context source [SEP] claim [SEP]."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import east_asian_width

import numpy as np
from jaxtyping import Float, Int
from tokenizers import Encoding, Tokenizer

from verifier.pairs import Pair, Span, Words

MAX_TOKENS = 1024
# A token's role is its segment, plus `_SHARED` if the claim and the source both have the token.
_CONTEXT, _SOURCE, _CLAIM, _SHARED, ROLES = 0, 1, 2, 3, 6


@dataclass(frozen=True, eq=False)
class Segment:
    """Where a text's tokens are in the sequence, and their characters and words in the text."""

    at: slice
    offsets: Int[np.ndarray, "token 2"]
    word_starts: Int[np.ndarray, " word"]

    def touching(self, spans: Sequence[Span]) -> np.ndarray:
        starts, ends = np.array(spans, int).reshape(-1, 2).T
        return np.asarray(((self.offsets[:, :1] < ends) & (self.offsets[:, 1:] > starts)).any(1))

    def words(self, scores: Float[np.ndarray, " sequence"]) -> Words:
        """A word has the score of its highest token."""
        first = self.word_starts
        ends = np.maximum.reduceat(self.offsets[:, 1], first)
        spans = np.column_stack([self.offsets[first, 0], ends])
        return Words(spans, np.maximum.reduceat(scores[self.at], first))


@dataclass(frozen=True, eq=False)
class Encoded:
    ids: Int[np.ndarray, " sequence"]
    roles: Int[np.ndarray, " sequence"]
    source: Segment
    claim: Segment


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # a "[SEP]" in a text is only text
        self._start, self._end = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]"))

    def size(self, pair: Pair) -> int:
        return 3 + sum(len(self._tokens(text)) for text in pair)

    def encode(self, pair: Pair) -> Encoded:
        """Raises ValueError if the pair is too long. Cutting it could hide what is wrong."""
        source, claim, context = map(self._tokens, pair)
        ids = np.array([self._start, *context.ids, *source.ids, self._end, *claim.ids, self._end])
        if len(ids) > MAX_TOKENS:
            raise ValueError(
                f"A pair has {len(ids):,} tokens, and the limit is {MAX_TOKENS:,}. Give the part "
                "of the source that bears on the claim."
            )
        in_source = _segment(pair.source, source, 1 + len(context))
        in_claim = _segment(pair.claim, claim, in_source.at.stop + 1)
        roles = np.full(len(ids), _CONTEXT)
        roles[in_source.at] = _SOURCE + _SHARED * np.isin(source.ids, claim.ids)
        roles[in_claim.at] = _CLAIM + _SHARED * np.isin(claim.ids, source.ids)
        return Encoded(ids, roles, in_source, in_claim)

    def _tokens(self, text: str) -> Encoding:
        return self._tokenizer.encode(text, add_special_tokens=False)


def _segment(text: str, tokens: Encoding, start: int) -> Segment:
    offsets = np.array(tokens.offsets, int).reshape(-1, 2)
    # A token's offsets take in the space before it.
    offsets[:, 0] += np.array([text[first:last][:1].isspace() for first, last in offsets], int)
    joined = [
        at > 0 and (first < offsets[at - 1, 1] or _is_one_word(text[max(first - 1, 0) : first + 1]))
        for at, first in enumerate(offsets[:, 0])
    ]
    return Segment(
        slice(start, start + len(offsets)), offsets, np.flatnonzero(np.logical_not(joined))
    )


def _is_one_word(letters: str) -> bool:
    """Chinese and Japanese have no spaces, so there each token is a word."""
    return letters.isalnum() and all(east_asian_width(letter) != "W" for letter in letters)
