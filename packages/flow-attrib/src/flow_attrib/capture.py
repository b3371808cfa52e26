"""Runs strands through a stock model, reading it through hooks and the attention interface.

The new tokens of all strands go through as one packed row. Only attention knows where one strand
ends, so there is no padding for information to flow to.
"""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor, nn
from transformers import AttentionInterface

from flow_attrib import shortcuts
from flow_attrib.attention import Attention, Rule
from flow_attrib.contribution import EXACT_UP_TO, Scorer, TritonScorer
from flow_attrib.families import Anatomy, UnsupportedModelError
from flow_attrib.kernels import attention_output, runs_triton
from flow_attrib.layer import Layer
from flow_attrib.packed import PackedLinear
from flow_attrib.strand import Step, Strand, common_prefix
from flow_attrib.weights import quantiser_of

# Rows are cheapest computed all at once, after the answer. A pass with more tokens than this
# computes them layer by layer instead, so that its activations are never all held.
_DEFER_UP_TO = 384
# The rows of a longer pass are scored in bands, so that its working memory grows only linearly.
MOST_ROWS = 2560
# Tracing changes a model's settings while it runs, so traces take turns.
_TURN = threading.RLock()


@dataclass
class _Pass:
    """One forward pass: whose tokens are where, and what the current layer has shown so far."""

    parts: list[tuple[Strand, slice]]
    defer: bool
    layer: int = -1
    packed: Callable[[Tensor, Tensor, Rule], Tensor] | None = None
    seen: dict[str, Tensor] = field(default_factory=dict)
    weights: dict[Strand, dict[tuple[int, int], Tensor]] = field(default_factory=dict)


class Capture:
    """A model that is being traced. Get one from `capturing`."""

    def __init__(self, anatomy: Anatomy, rank: int) -> None:
        self.anatomy = anatomy
        self._triton = runs_triton(anatomy.device)
        self._scorer = (TritonScorer if self._triton else Scorer)(anatomy.device, rank)
        self._rules: dict[int, Rule] = {}
        self._pass = _Pass([], defer=False)

    def extend(
        self, work: Sequence[tuple[Strand, list[int]]]
    ) -> list[Float[Tensor, " vocabulary"]]:
        """Append tokens to each strand in one pass; return each one's next log-probabilities."""
        tokens, positions, parts, outputs = list[int](), list[int](), [], []
        for strand, new in work:
            start = len(strand.tokens)
            parts.append((strand, slice(len(tokens), len(tokens) + len(new))))
            skip = len(new) - 1 if strand.watch is None else max(0, strand.watch.first - start)
            outputs.append(range(len(tokens) + skip, len(tokens) + len(new)))
            tokens += new
            positions += range(start, start + len(new))
            strand.tokens += new
        defer = len(tokens) <= _DEFER_UP_TO and all(strand.continues for strand, _ in work)
        self._pass = _Pass(parts, defer)
        tensor = partial(torch.tensor, device=self.anatomy.device)
        logits = self.anatomy.model(
            input_ids=tensor([tokens]),
            position_ids=tensor([positions]),
            logits_to_keep=tensor([at for kept in outputs for at in kept]),
            use_cache=False,
            output_attentions=False,
            output_hidden_states=False,
            return_dict=True,
            flow_capture=self,
        ).logits[0]
        logits = logits.to(self.anatomy.device)
        self._require_finite(logits)
        log_ps = logits.float().log_softmax(-1).split([len(kept) for kept in outputs])
        for (strand, _), kept, log_p in zip(work, outputs, log_ps, strict=True):
            if strand.watch is not None:
                strand.watch.see_predictions(log_p, tokens[kept.start + 1 : kept.stop])
        return [log_p[-1] for log_p in log_ps]

    def settle(self, strands: Sequence[Strand]) -> None:
        """Compute every matrix row that is still pending."""
        for index in range(len(self.anatomy.blocks)):
            self._settle_layer(index, strands)

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, rule: Rule
    ) -> Float[Tensor, "1 packed head size"]:
        """Attention within each strand, over its earlier tokens and its new ones."""
        index = self._pass.layer
        self._rules[index], self._pass.seen["query"] = rule, query[0]
        gaps = rule[1] is not None and any(strand.forgotten for strand, _ in self._pass.parts)
        if self._triton and not gaps and not self._centres(index, key):
            return self._attend_packed(query[0], torch.cat([key, value]), rule)[None]
        outputs = []
        for strand, new in self._pass.parts:
            strand.cache[index].append(torch.cat([key[:, :, new], value[:, :, new]]))
            attention = self._attention(index, strand, query[0, :, new])
            # The exact form is about to need these weights again, if they are few enough to hold.
            whole = strand.storage is not None and not strand.traced_from
            exact = whole and strand.method == "exact"
            keep = exact and not self._pass.defer and len(strand.tokens) <= EXACT_UP_TO
            outputs.append(attention.output(keep=True) if keep else attention_output(attention))
            self._pass.weights[strand] = attention.kept
        return torch.cat([output.transpose(0, 1) for output in outputs])[None]

    def _centres(self, index: int, key: Tensor) -> bool:
        """Whether to take the first token's key from every key, which leaves the softmax as it is.

        Biases can give all the keys one large common part. In Pythia the logits then pass 100,000,
        and float32 keeps only two decimals of the differences that set the weights. Keys in half
        precision have lost those digits already, and a soft cap is not indifferent to a shift.
        """
        plain = key.dtype is torch.float32 and self._rules[index][2] is None
        return plain and self.anatomy.blocks[index].has_biases

    def _attention(self, index: int, strand: Strand, query: Tensor) -> Attention:
        keys, values = strand.keys_and_values(index)
        keys = keys - keys[:, :1] if self._centres(index, keys) else keys
        return Attention(query, keys, values, *self._rules[index], forgotten=strand.forgotten)

    def _attend_packed(self, query: Tensor, both: Tensor, rule: Rule) -> Tensor:
        caches = [strand.cache[self._pass.layer] for strand, _ in self._pass.parts]
        sizes = [new.stop - new.start for _, new in self._pass.parts]
        for cache, size, chunk in zip(caches, sizes, both.split(sizes, 2), strict=True):
            # A view saves a launch, but a prompt's would keep the whole batch's keys alive.
            cache.append(chunk if size == 1 else chunk.contiguous())
        if self._pass.packed is None:
            from flow_attrib.kernels.cuda_attention import PackedAttention

            keys = [sum(chunk.shape[2] for chunk in cache) for cache in caches]
            self._pass.packed = PackedAttention([*zip(sizes, keys, strict=True)], query)
        return self._pass.packed(query, _join([c for cache in caches for c in cache], 2), rule)

    def hook(self, stack: ExitStack) -> None:
        """Register the hooks; `stack` removes them."""
        for index, block in enumerate(self.anatomy.blocks):
            enter = partial(self._enter, index)
            stack.enter_context(block.module.register_forward_pre_hook(enter))
            stack.enter_context(block.output.register_forward_hook(self._after_attention))
            if block.reads_y is not None:
                stack.enter_context(block.reads_y.register_forward_pre_hook(self._before_mlp))

    def _enter(self, index: int, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        self._pass.layer, self._pass.seen = index, {"x": inputs[0][0].to(self.anatomy.device)}

    def _after_attention(self, _: nn.Module, _inputs: Any, output: Tensor) -> None:
        self._pass.seen["update"] = update = output.flatten(0, -2).to(self.anatomy.device)
        if self.anatomy.blocks[self._pass.layer].reads_y is None:
            self._record(self._pass.seen["x"].float() + update)

    def _before_mlp(self, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        self._record(inputs[0][0].to(self.anatomy.device))

    def _record(self, y: Tensor) -> None:
        index, seen = self._pass.layer, self._pass.seen
        if "query" not in seen:
            raise UnsupportedModelError(
                f"{self.anatomy.name} does not use the transformers attention interface."
            )
        scale = None
        if (norm := self.anatomy.blocks[index].output_norm) is not None:
            epsilon = getattr(norm, self.anatomy.family.epsilon)
            scale = (seen["update"].float().square().mean(1) + epsilon).rsqrt()
        for strand, part in self._pass.parts:
            traced = max(0, len(strand.tokens) - strand.traced_from)
            new = slice(max(part.start, part.stop - traced), part.stop)
            if strand.storage is not None and traced:
                own_scale = None if scale is None else scale[new]
                query, weights = seen["query"][:, new], self._pass.weights.pop(strand, {})
                step = Step(query, weights, seen["x"][new], y[new], own_scale)
                strand.pending[index].append(step)
        seen.clear()
        if not self._pass.defer:
            self._settle_layer(index, [strand for strand, _ in self._pass.parts])

    def _settle_layer(self, index: int, strands: Sequence[Strand]) -> None:
        previous: Strand | None = None
        for strand in strands:
            if strand.storage is None or not strand.pending[index]:
                continue
            layer = self._layer(index, strand)
            if strand.scored_layers is None or index in strand.scored_layers:
                alike = previous is not None and previous.method == strand.method
                shared = common_prefix(previous.tokens, strand.tokens) if previous and alike else 0
                self._score(index, layer, strand, shared)
                previous = strand
            if strand.watch is not None:
                strand.watch.see_layer(index, layer)
            strand.pending[index].clear()
            if not strand.continues:
                strand.cache[index].clear()

    def _score(self, index: int, layer: Layer, strand: Strand, shared: int) -> None:
        assert strand.storage is not None
        self._require_finite(layer.y)
        if not layer.adds_up():
            raise UnsupportedModelError(
                f"The token shares of {self.anatomy.name} do not add up to its real output in "
                f"layer {index}, so its flow cannot be traced."
            )
        bands = -(-len(layer.y) // MOST_ROWS)
        step = -(-len(layer.y) // bands)
        for first in range(0, len(layer.y), step):
            rows = self._scorer.rows(layer.band(slice(first, first + step)), strand.method, shared)
            strand.storage.write(index, rows)
            if strand.watch is not None:
                strand.watch.see_rows(rows)
            shared = rows.shape[1]

    def _layer(self, index: int, strand: Strand) -> Layer:
        block, steps = self.anatomy.blocks[index], strand.pending[index]
        query = _join([step.query for step in steps], 1)
        kept = steps[0].weights if len(steps) == 1 else {}
        output, bias, gain = self.anatomy.output_terms(block)
        if gain is not None:
            output, bias = output * gain, None if bias is None else bias * gain
        scales = [step.scale for step in steps if step.scale is not None]
        return Layer(
            replace(self._attention(index, strand, query), kept=kept),
            _join([step.x for step in steps], 0).float(),
            _join([step.y for step in steps], 0).float(),
            output.unflatten(0, (len(query), -1)),
            bias,
            torch.cat(scales) if scales else None,
            (block.output, gain) if isinstance(block.output, PackedLinear) else None,
            quantiser_of(block.output) is not None,
        )

    def _require_finite(self, values: Tensor) -> None:
        if not math.isfinite(values.sum(dtype=torch.float32)):
            dtype = str(self.anatomy.model.dtype).removeprefix("torch.")
            raise UnsupportedModelError(
                f"{self.anatomy.name} overflows in {dtype}; "
                "load it with another dtype, such as float32 or bfloat16."
            )


@contextmanager
def capturing(anatomy: Anatomy, rank: int) -> Iterator[Capture]:
    """Trace a model inside the block, and leave it as it was found, whatever happens."""
    config = anatomy.model.config.get_text_config()
    with _TURN, torch.inference_mode(), ExitStack() as stack:
        stack.callback(setattr, config, "_attn_implementation", config._attn_implementation)
        config._attn_implementation = "flow_attrib"
        for module in anatomy.model.modules():
            if module.training:
                stack.callback(setattr, module, "training", True)
                module.training = False
        shortcuts.speed_up(anatomy, stack)
        capture = Capture(anatomy, rank)
        capture.hook(stack)
        yield capture


def _join(parts: list[Tensor], axis: int) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(parts, axis)


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    flow_capture: Capture,
    scaling: float,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    if not getattr(module, "is_causal", True):
        raise UnsupportedModelError(f"{flow_capture.anatomy.name} attends in both directions.")
    # A model over several devices has its attention done on one, where the keys are kept.
    home, rule = flow_capture.anatomy.device, (scaling, sliding_window, softcap)
    output = flow_capture.attend(query.to(home), key.to(home), value.to(home), rule)
    return output.to(query.device), None


AttentionInterface.register("flow_attrib", _attention)
