"""Builds the network from a checkpoint and an adapter."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from verifier.deberta import own_name
from verifier.int8 import Int8Linear
from verifier.network import Heads, Network

_LABELS = "entailment", "neutral", "contradiction"
# Not `down`: rounding its inputs doubles the error, and leans it towards "supported".
_ROUNDED = re.compile(r"blocks\.\d+\.(query|key|value|out|up)\.weight")


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies in it. Elsewhere it is slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float32
    native = torch.cpu._is_avx512_bf16_supported()
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return torch.bfloat16 if device.type == "cpu" and native and allowed else torch.float32


def load_network(
    files: Path,
    frozen: int,
    adapter: Mapping[str, Tensor],
    device: torch.device,
    dtype: torch.dtype,
    int8: bool = False,
) -> Network:
    """The adapter's updates are added to the weights. Without its heads, it is untuned."""
    config = json.loads((files / "config.json").read_bytes())
    with torch.device("meta"):
        network = Network(config, frozen)
    weights, rounded = {}, {}
    with safe_open(files / "model.safetensors", "pt") as checkpoint:
        for theirs in checkpoint.keys():  # noqa: SIM118
            if (name := own_name(theirs)) is None:
                continue
            weight = checkpoint.get_tensor(theirs)
            layer = f"encoder.{name.removesuffix('.weight')}"
            if (down := adapter.get(f"{layer}.lora_A.weight")) is not None:
                up = adapter[f"{layer}.lora_B.weight"]
                weight = torch.addmm(weight.float(), up.float(), down.float())
            if int8 and _ROUNDED.fullmatch(name):
                bias = checkpoint.get_tensor(theirs.replace(".weight", ".bias")).to(dtype)
                rounded[layer] = Int8Linear(weight.float(), bias)
                weight = weight.to("meta")
            # The token table stays mapped from the file, so only the rows in use take memory.
            kinds = {"tokens": weight.dtype, "pooler": torch.float32}
            place = weight.device if weight.is_meta else device
            weights[name] = weight.to(place, kinds.get(name.split(".")[0], dtype))
        order = [config["label2id"][label] for label in _LABELS]
        classifier = [checkpoint.get_tensor(f"classifier.{x}")[order] for x in ("weight", "bias")]
    network.encoder.load_state_dict(weights, assign=True)
    for layer, module in rounded.items():
        network.set_submodule(layer, module)
    with torch.random.fork_rng([]):
        network.heads = Heads(config["hidden_size"])
    network.heads.start_from(*classifier)
    if own := {name[6:]: value for name, value in adapter.items() if name.startswith("heads.")}:
        network.heads.load_state_dict(own)
    network.heads.to(device)
    return network.requires_grad_(False)
