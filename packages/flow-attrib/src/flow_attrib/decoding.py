"""Decoding many strands at once: greedy answers, branches off them, and samples."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import torch
from torch import Tensor

from flow_attrib.capture import Capture
from flow_attrib.strand import Strand

# Given an answer's tokens so far: None to go on, or how many of them to keep.
StopRule: TypeAlias = Callable[[Sequence[int]], int | None]

# A branch leaves within the answer's first tokens, and is given up once less likely than this.
_BRANCH_WITHIN = 2
_LEAST_LOG_P = math.log(0.04)


@dataclass(frozen=True)
class Continuation:
    """Tokens that follow a prompt, with the model's own log-probability of each."""

    tokens: tuple[int, ...]
    log_probabilities: tuple[float, ...]


@dataclass(eq=False)
class Draft:
    """An answer being written on a strand. `log_p` is the distribution of its next token."""

    strand: Strand
    log_p: Tensor
    spare_branches: int = 0
    least_log_p: float = -math.inf
    tokens: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)
    branches: list["Draft"] = field(default_factory=list)

    def append(self, token: int) -> None:
        self.tokens.append(token)
        self.log_probabilities.append(float(self.log_p[token]))

    def branch(self) -> list["Draft"]:
        """New drafts that take the likely runners-up where this one will take the best token."""
        if not self.spare_branches or len(self.tokens) >= _BRANCH_WITHIN:
            return []
        log_ps, tokens = self.log_p.topk(min(self.spare_branches + 1, len(self.log_p)))
        likely = log_ps[1:] + sum(self.log_probabilities) >= _LEAST_LOG_P
        new = []
        for token in tokens[1:][likely].tolist():
            draft = Draft(fork(self.strand), self.log_p, least_log_p=_LEAST_LOG_P)
            draft.tokens, draft.log_probabilities = self.tokens[:], self.log_probabilities[:]
            draft.append(token)
            new.append(draft)
        self.spare_branches -= len(new)
        self.branches += new
        return new

    @property
    def alive(self) -> bool:
        return sum(self.log_probabilities) >= self.least_log_p

    def continuation(self) -> Continuation:
        return Continuation(tuple(self.tokens), tuple(self.log_probabilities))


def fork(strand: Strand) -> Strand:
    """An untraced strand that goes on from this one's last token."""
    child = Strand(strand.layers)
    child.inherit(strand, len(strand.tokens))
    return child


def decode(
    capture: Capture,
    drafts: Sequence[Draft],
    choose: Callable[[Tensor], int],
    stop: StopRule,
    max_new_tokens: int,
) -> None:
    """Write every draft to its end. Each kept token of a traced draft passes through the model."""
    active = list(drafts)
    while active:
        branches = [branch for draft in active for branch in draft.branch()]
        for draft in active:
            draft.append(choose(draft.log_p))
        active = [draft for draft in active + branches if not _ends(draft, stop) and draft.alive]
        moving = [d for d in active if len(d.tokens) < max_new_tokens or d.strand.storage]
        if moving:
            log_ps = capture.extend([(draft.strand, draft.tokens[-1:]) for draft in moving])
            for draft, log_p in zip(moving, log_ps, strict=True):
                draft.log_p = log_p
        active = [draft for draft in active if len(draft.tokens) < max_new_tokens]


def _ends(draft: Draft, stop: StopRule) -> bool:
    keep = stop(draft.tokens)
    if keep is None:
        return False
    if keep == len(draft.tokens):
        raise ValueError("A stop rule must drop at least the token that ended the answer.")
    del draft.tokens[keep:], draft.log_probabilities[keep:]
    return True


def greedy(log_p: Tensor) -> int:
    return int(log_p.argmax())


def sampler(seed: int, top_k: int = 50, top_p: float = 0.9) -> Callable[[Tensor], int]:
    """Draws at temperature 1 from the `top_k` tokens, cut to the nucleus that holds `top_p`."""
    generator = torch.Generator().manual_seed(seed)

    def choose(log_p: Tensor) -> int:
        top, tokens = log_p.topk(min(top_k, len(log_p)))
        p = top.softmax(0).cpu()
        nucleus = p * (p.cumsum(0) - p < top_p)
        return int(tokens[int(torch.multinomial(nucleus, 1, generator=generator))])

    return choose
