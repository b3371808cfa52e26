"""One pass of LoRA training, which can stop and go on."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.helpers import disable_input_dtype_casting
from torch import Tensor
from torch.nn import functional as F  # noqa: N812

from verifier.encoding import Encoded, Encoder
from verifier.network import Network, Output, in_batches
from verifier.pairs import STATES, Labelled

_WORD_WEIGHT, _EVIDENCE_WEIGHT = 0.7, 0.5
_TOKENS_AT_ONCE = 2560
_STEPS_PER_CHECKPOINT = 20


@dataclass(frozen=True)
class Schedule:
    """The rate rises for `warmup` steps, and falls to 0 over the last `decay` of the pass."""

    rate: float = 6e-4
    batch: int = 12
    warmup: int = 15
    decay: float = 0.6
    seed: int = 0

    def factor(self, step: int, steps: int) -> float:
        falling = (steps - step) / (self.decay * steps) if self.decay else 1
        return min(1, (step + 1) / self.warmup, falling)


def train(
    network: Network,
    encoder: Encoder,
    rows: Sequence[Labelled],
    start: Mapping[str, Tensor],
    rank: int,
    schedule: Schedule,
    checkpoint: Path | None,
    report: Callable[[int, int, float], None] | None,
) -> dict[str, Tensor]:
    """Go on from the adapter `start`, and return the new one. `network` has the plain weights."""
    learning = _with_updates(network, rank, schedule.seed)
    optimiser = torch.optim.AdamW(learning.values(), betas=(0.9, 0.98), weight_decay=0, fused=True)
    done, key = 0, hashlib.sha256(repr((schedule, rank, rows)).encode()).hexdigest()
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        if state["key"] != key:
            raise ValueError(f"{checkpoint} is from other rows or settings; delete or move it.")
        done, start = state["step"], state["adapter"]
        optimiser.load_state_dict(state["optimiser"])
    for name, value in start.items():
        learning[name].data.copy_(value)
    order = torch.randperm(len(rows), generator=torch.Generator().manual_seed(schedule.seed))
    batches = order.split(schedule.batch) if rows else ()
    adapter = {name: value.data for name, value in learning.items()}
    for step in range(done, len(batches)):
        loss = _backward(network, encoder, [rows[at] for at in batches[step]])
        torch.nn.utils.clip_grad_norm_(learning.values(), 1.0)
        optimiser.param_groups[0]["lr"] = schedule.rate * schedule.factor(step, len(batches))
        optimiser.step()
        optimiser.zero_grad()
        if checkpoint and (step + 1) % _STEPS_PER_CHECKPOINT == 0:
            state = {"key": key, "step": step + 1, "adapter": adapter}
            torch.save(state | {"optimiser": optimiser.state_dict()}, f"{checkpoint}.new")
            Path(f"{checkpoint}.new").replace(checkpoint)
        if report:
            report(step + 1, len(batches), loss)
    return {name: value.to("cpu", torch.float16) for name, value in adapter.items()}


def _with_updates(network: Network, rank: int, seed: int) -> dict[str, Tensor]:
    """Add the low-rank updates, and name all that learns as an adapter's file does."""
    blocks = "|".join(map(str, range(network.frozen, len(network.encoder.blocks))))
    layers = rf"encoder\.blocks\.({blocks})\.(query|key|value|out|up|down)"
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=layers), network)
    network.heads.requires_grad_(True)
    learning = {name: one for name, one in network.named_parameters() if one.requires_grad}
    for parameter in learning.values():
        parameter.data = parameter.data.float()
    return {name.replace(".default.", "."): one for name, one in learning.items()}


def _backward(network: Network, encoder: Encoder, rows: Sequence[Labelled]) -> float:
    """Gather the gradient of the rows' mean loss, and return that loss."""
    encoded, total = [encoder.encode(row.pair) for row in rows], 0.0
    weight = network.encoder.token_norm.weight
    halved = torch.autocast(weight.device.type, torch.bfloat16, weight.dtype == torch.bfloat16)
    for some in in_batches(encoded, _TOKENS_AT_ONCE):
        with halved, disable_input_dtype_casting(network):
            output = network(encoded[some])
        loss = _loss(output, encoded[some], rows[some]) / len(rows)
        loss.backward()
        total += loss.item()
    return total


def _loss(output: Output, encoded: Sequence[Encoded], rows: Sequence[Labelled]) -> Tensor:
    losses = []
    for logits, tokens, one, row in zip(*output, encoded, rows, strict=True):
        allowed = [STATES.index(state) for state in row.states]
        losses.append(-logits.log_softmax(0)[allowed].logsumexp(0))
        parts = (one.claim, row.wrong, _WORD_WEIGHT), (one.source, row.evidence, _EVIDENCE_WEIGHT)
        for column, (segment, spans, weight) in enumerate(parts):
            if spans is not None and len(segment.offsets):
                targets = torch.from_numpy(segment.touching(spans)).to(tokens)
                scores = tokens[segment.at, column]
                losses.append(weight * F.binary_cross_entropy_with_logits(scores, targets))
    return torch.stack(losses).sum()
