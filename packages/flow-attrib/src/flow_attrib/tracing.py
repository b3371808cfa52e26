"""The front doors: trace given tokens, or generate answers and trace them in the same pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedModel

from flow_attrib.capture import MOST_ROWS, Capture, capturing
from flow_attrib.contribution import resolve
from flow_attrib.decoding import LEAST_LOG_P, Continuation, Draft, StopRule, decode, sampler
from flow_attrib.families import Anatomy, dissect
from flow_attrib.readouts import Readouts, Watch
from flow_attrib.storage import Keep, Matrices, NoStorage, bytes_needed, new_storage
from flow_attrib.strand import Strand, common_prefix

DEFAULT_RANK = 128
# A shorter common prefix is not worth a pass of its own.
_WORTH_SHARING = 24


@dataclass(frozen=True)
class Trace:
    """Every layer's contribution matrix: lower-triangular, with rows that sum to 1.

    `matrices` is a float32 [L, T, T] array, or with sparse storage one CSR array a layer.
    """

    matrices: Matrices
    method: str


@dataclass(frozen=True)
class Request:
    """A prompt, where its context and question lie, and an answer if none is to be generated.

    Attributes:
        samples: How many answers to draw as well, as `Tracer.sample` does.
        parts: Stretches of the context that are each to be answered from alone as well. Only the
            text after the context passes through the model again, blind to the other stretches.
        matrices: If False, only the rows from `watched_from` on are computed, and memory grows
            linearly with the prompt. The generation then has `reads`, and no matrices.
    """

    prompt: Sequence[int]
    context: range = range(0)
    question: range = range(0)
    answer: Sequence[int] | None = None
    samples: int = 0
    parts: Sequence[range] = ()
    matrices: bool = True

    @property
    def watched_from(self) -> int:
        """The first position with read-outs: the one that predicts the question, or the answer."""
        return max(0, (self.question.start if self.question else len(self.prompt)) - 1)


@dataclass(frozen=True)
class Generation(Trace):
    """A trace over a prompt and its answer. Its dense matrices are read-only."""

    prompt_length: int
    answer: Continuation
    readouts: Readouts
    branches: tuple[Continuation, ...]
    samples: tuple[Continuation, ...] = ()
    # The answer from each of the request's parts; None where its probability fell below 4%.
    by_part: tuple[Continuation | None, ...] = ()
    # [position, source]: the matrices' rows from `readouts.first` on, summed over the layers. They
    # are whole, whatever is kept of the matrices.
    reads: np.ndarray = field(default_factory=partial(np.zeros, (0, 0), np.float32))

    @property
    def targets(self) -> range:
        """The position that predicts each answer token. If there is none, the prompt's last."""
        first = self.prompt_length - 1
        return range(first, first + max(1, len(self.answer.tokens)))


def trace(
    model: PreTrainedModel,
    input_ids: torch.Tensor | np.ndarray | Sequence[int],
    method: str = "exact",
    *,
    keep: Keep = None,
    rank: int = DEFAULT_RANK,
) -> Trace:
    """The contribution matrices of `input_ids` ([T]), from one pass over a stock model.

    `method` is "exact"; "fast" (a bound, with each row's largest entries exact); "auto" (exact for
    short inputs, else fast); "lowrank" (the residual stream projected to `rank` dimensions); or
    "reference" (the formula in plain torch, which needs T x T x d memory). `keep` stores only that
    many entries of each row; "auto" stores them all while they fit in 1 GiB, and otherwise 128.
    """
    anatomy = dissect(model)
    _check_options(method, keep, rank)
    ids = input_ids if isinstance(input_ids, torch.Tensor) else np.asarray(input_ids)
    if ids.ndim != 1:
        raise ValueError(f"input_ids must have shape [T], not {list(ids.shape)}.")
    tokens = ids.tolist()
    check_tokens(anatomy, tokens, 0)
    layers, method = len(anatomy.blocks), resolve(method, len(tokens))
    storage = new_storage(layers, len(tokens), keep)
    with capturing(anatomy, rank) as capture:
        capture.extend([(Strand(layers, method, storage, continues=False), tokens)])
    return Trace(storage.matrices(len(tokens)), method)


class Tracer:
    """Generates and traces together, so that a prompt passes through the model once.

    Prompts that start alike share their keys, values and matrix rows, within a call and with the
    last prompt of the call before. Call `forget` after changing the model's weights. The options
    are those of `trace`.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        method: str = "auto",
        *,
        keep: Keep = None,
        rank: int = DEFAULT_RANK,
    ) -> None:
        _check_options(method, keep, rank)
        self._anatomy = dissect(model)
        self.method, self.keep, self.rank = method, keep, rank
        self._recent: list[Strand] = []

    @property
    def window(self) -> int:
        """The most tokens that a prompt and its answer may have together."""
        return self._anatomy.window

    def forget(self) -> None:
        """Drop what was kept of the last prompt."""
        self._recent = []

    def memory(self, request: Request, max_new_tokens: int = 16) -> int:
        """About how many bytes of the host's memory `generate` will need for this request."""
        model, layers = self._anatomy.model, len(self._anatomy.blocks)
        room = max_new_tokens if request.answer is None else len(request.answer)
        tokens, config = len(request.prompt) + room, model.config.get_text_config()
        watched, width = tokens - request.watched_from, config.hidden_size
        host = 4 * watched * (tokens + 3 * layers * width)  # the read-outs
        host += bytes_needed(layers, tokens, self.keep) if request.matrices else 0
        if self._anatomy.device.type != "cpu":
            return int(host)
        heads, inner = config.num_attention_heads, self._anatomy.blocks[0].inner_width
        cached = 2 * layers * inner * getattr(config, "num_key_value_heads", heads) // heads
        scored = min(tokens if request.matrices else watched, MOST_ROWS)
        projected = heads * width * (resolve(self.method, tokens) != "fast")
        # For each token: keys and values, which samples copy; activations; and rows being scored.
        each = cached * model.dtype.itemsize * (1 + bool(request.samples))
        each += 4 * (16 * width + scored + projected)
        return int(host + tokens * each + 4 * 4 * watched * config.vocab_size)

    def generate(
        self,
        requests: Sequence[Request],
        stop: StopRule,
        max_new_tokens: int = 16,
        branches: int = 0,
    ) -> list[Generation]:
        """Answer each request greedily, as one batch.

        Up to `branches` other answers are decoded beside each, from the same prompt cache. Those
        with a probability of at least 4% are returned.
        """
        answers = [list(request.answer or ()) for request in requests]
        rooms = [max_new_tokens if r.answer is None else len(r.answer) for r in requests]
        for request, answer, room in zip(requests, answers, rooms, strict=True):
            check_tokens(self._anatomy, list(request.prompt), room, answer)
            _check_parts(request)
        if max_new_tokens < 1:
            raise ValueError(f"max_new_tokens must be at least 1, not {max_new_tokens}.")
        if not requests:
            return []
        with capturing(self._anatomy, self.rank) as capture:
            strands = self._start(capture, requests, rooms)
            log_ps = capture.extend(
                [
                    (strand, [*request.prompt[len(strand.tokens) :], *answer])
                    for strand, request, answer in zip(strands, requests, answers, strict=True)
                ]
            )
            drafts = [
                Draft(strand, log_p, max_new_tokens, spare_branches=branches)
                for strand, log_p in zip(strands, log_ps, strict=True)
            ]
            asides = self._asides(capture, requests, strands, max_new_tokens)
            unwritten = [d for d, r in zip(drafts, requests, strict=True) if r.answer is None]
            decode(capture, unwritten + [draft for some in asides for draft in some], stop)
            capture.settle(strands)
            self._recent = strands[-1:]
            return [self._finish(*parts) for parts in zip(requests, drafts, asides, strict=True)]

    def sample(
        self,
        prompt: Sequence[int],
        stop: StopRule,
        count: int = 10,
        max_new_tokens: int = 16,
        seed: int = 0,
    ) -> list[Continuation]:
        """Untraced samples at temperature 1, top-k 50 and top-p 0.9, all from one prompt cache."""
        with capturing(self._anatomy, self.rank) as capture:
            [draft] = self._untraced(capture, [prompt], max_new_tokens)
            draft.choose, draft.copies = sampler(seed), count
            decode(capture, [draft] if count else [], stop)
        return draft.continuations()

    def complete(
        self, prompts: Sequence[Sequence[int]], stop: StopRule, max_new_tokens: int = 16
    ) -> list[Continuation]:
        """Untraced greedy answers, as one batch."""
        with capturing(self._anatomy, self.rank) as capture:
            drafts = self._untraced(capture, prompts, max_new_tokens)
            decode(capture, drafts, stop)
        return [draft.continuations()[0] for draft in drafts]

    def _untraced(
        self, capture: Capture, prompts: Sequence[Sequence[int]], room: int
    ) -> list[Draft]:
        drafts: list[Draft] = []
        for prompt in map(list, prompts):
            check_tokens(self._anatomy, prompt, room)
            strand = Strand(len(self._anatomy.blocks))
            _inherit_most(strand, prompt[:-1], [*self._recent, *(d.strand for d in drafts)])
            [log_p] = capture.extend([(strand, prompt[len(strand.tokens) :])])
            drafts.append(Draft(strand, log_p, room))
        return drafts

    def _asides(
        self, capture: Capture, requests: Sequence[Request], strands: list[Strand], most: int
    ) -> list[list[Draft]]:
        """For each request: a draft for each of its parts, and then one for its samples."""
        work = []
        for request, strand in zip(requests, strands, strict=True):
            context, prompt = request.context, list(request.prompt)
            for part in request.parts:
                alone = strand.fork(part.stop, range(context.start, part.start))
                work.append((alone, prompt[context.stop :]))
            if request.samples:
                work.append((strand.fork(len(prompt) - 1), prompt[-1:]))
        ready = zip(work, capture.extend(work) if work else [], strict=True)

        def draft(request: Request, **how: Any) -> Draft:
            (strand, _), log_p = next(ready)
            # A supplied answer may have left less room than a generated one needs.
            return Draft(strand, log_p, min(most, self.window - len(request.prompt) + 1), **how)

        return [
            [draft(request, least_log_p=LEAST_LOG_P) for _ in request.parts]
            + (
                [draft(request, choose=sampler(0), copies=request.samples)]
                if request.samples
                else []
            )
            for request in requests
        ]

    def _start(
        self, capture: Capture, requests: Sequence[Request], rooms: list[int]
    ) -> list[Strand]:
        """A strand for each request, holding whatever part of its prompt it shares with another."""
        layers = len(self._anatomy.blocks)
        sources, self._recent = self._recent, []
        shareable = [list(request.prompt[: request.watched_from]) for request in requests]
        strands = []
        for at, (request, room) in enumerate(zip(requests, rooms, strict=True)):
            size = len(request.prompt) + room
            method = resolve(self.method, size)
            watch = Watch(layers, request.watched_from, request.context, request.question, size)
            if request.matrices:
                strand = Strand(layers, method, new_storage(layers, size, self.keep), watch)
            else:
                strand = Strand(layers, method, NoStorage(), watch, traced_from=watch.first)
            _inherit_most(strand, shareable[at], [*filter(strand.can_inherit, sources)])
            later = (common_prefix(shareable[at], other) for other in shareable[at + 1 :])
            if (shared := max(later, default=0)) >= len(strand.tokens) + _WORTH_SHARING:
                strand.watch = None
                capture.extend([(strand, shareable[at][len(strand.tokens) : shared])])
                capture.settle([strand])
                strand.watch = watch
            sources.append(strand)
            strands.append(strand)
        return strands

    def _finish(self, request: Request, draft: Draft, asides: list[Draft]) -> Generation:
        strand, length = draft.strand, len(request.prompt)
        assert strand.storage is not None
        assert isinstance(strand.watch, Watch)
        tokens = tuple(draft.tokens if request.answer is None else request.answer)
        readouts = strand.watch.readouts(self._anatomy, length + len(tokens))
        log_probabilities = readouts.log_probabilities[length - 1 - readouts.first : -1]
        matrices = strand.storage.matrices(length + len(tokens))
        if isinstance(matrices, np.ndarray):
            matrices.flags.writeable = False  # the next prompt may inherit these rows
        return Generation(
            matrices,
            strand.method,
            length,
            Continuation(tokens, tuple(log_probabilities.tolist())),
            readouts,
            tuple(draft.continuations()[1:]),
            tuple(asides[-1].continuations() if request.samples else ()),
            tuple(next(iter(one.continuations()), None) for one in asides[: len(request.parts)]),
            strand.watch.reads(length + len(tokens)),
        )


def _inherit_most(strand: Strand, tokens: list[int], sources: Sequence[Strand]) -> None:
    if sources:
        best = max(sources, key=lambda source: common_prefix(tokens, source.tokens))
        strand.inherit(best, common_prefix(tokens, best.tokens))


def _check_options(method: str, keep: Keep, rank: int) -> None:
    resolve(method, 0)
    for name, value in (("keep", keep), ("rank", rank)):
        chosen = name == "keep" and value in (None, "auto")
        if not chosen and (value is None or isinstance(value, str) or value < 1):
            raise ValueError(f"{name} must be at least 1, not {value!r}.")


def _check_parts(request: Request) -> None:
    context = request.context
    for part in request.parts:
        if not context.start <= part.start <= part.stop <= context.stop < len(request.prompt):
            raise ValueError(
                f"A part must lie in a context that text follows, but {part} is asked of "
                f"{context} in {len(request.prompt)} tokens."
            )


def check_tokens(
    anatomy: Anatomy, prompt: list[int], room: int, answer: Sequence[int] = ()
) -> None:
    if not prompt:
        raise ValueError("There are no tokens to trace.")
    if len(prompt) + room > anatomy.window:
        extra = f" and its answer up to {room}" if room else ""
        raise ValueError(
            f"The prompt has {len(prompt)} tokens{extra}, "
            f"but the model's window is {anatomy.window}."
        )
    size = anatomy.model.config.get_text_config().vocab_size
    for token in (*prompt, *answer):
        if not isinstance(token, int | np.integer) or not 0 <= token < size:
            raise ValueError(f"Token ids must be integers from 0 to {size - 1}, not {token!r}.")
