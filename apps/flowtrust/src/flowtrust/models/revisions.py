"""Which files a model's name stands for on this machine."""

import hashlib
import json
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache

from flowtrust.recipe import DEFAULT_MODEL, DEFAULT_RERANKER, EMBEDDING_MODEL, ENTAILMENT_MODEL

# The commits that the shipped calibrators were fitted with. The verifier pins its own.
PINNED = {
    DEFAULT_MODEL: "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    DEFAULT_RERANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    ENTAILMENT_MODEL: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    EMBEDDING_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
# By default transformers downloads kernels for a model on a GPU, and runs their code.
NO_HUB_KERNELS: dict[str, Any] = {"use_kernels": False}
# A folder may also hold checkpoints and logs, which are no part of the model.
_PARTS = (
    "model*.safetensors*",
    "pytorch_model*.bin*",
    "config.json",
    "generation_config.json",
    "tokenizer*",
    "chat_template*",
    "vocab*",
    "merges.txt",
    "spm.model",
    "*_tokens*.json",
)
_SAMPLED = 64  # numbers of each tensor, for a fingerprint


def revision(name: str) -> str:
    """A hub model's commit, or the name, size and time of each file of a model in a folder.

    It is empty for a model that can't be had. Loading that model will say why.
    """
    if Path(name).is_dir():
        files = sorted(file for pattern in _PARTS for file in Path(name).glob(pattern))
        return "; ".join(f"{f.name} {f.stat().st_size} {f.stat().st_mtime_ns}" for f in files)
    if name in PINNED:
        return PINNED[name]
    return snapshot.name if (snapshot := _snapshot(name)) else ""


def fingerprint(model: Any) -> str | None:
    """Tells a loaded model from one with other weights, whatever its name and its files.

    It is None if the weights can't be read, as when they are quantised, packed or offloaded.
    """
    samples = set()
    if any(type(layer).__name__ == "PackedLinear" for layer in model.modules()):
        return None
    for weight in model.parameters():
        if type(weight).__name__ != "Parameter" or weight.is_meta or not weight.is_floating_point():
            return None
        step = weight.numel() // _SAMPLED | 1  # odd, so that it doesn't stay in one column
        samples.add(weight.detach().flatten()[::step].float().cpu().numpy().tobytes())
    return hashlib.sha256(b"".join(sorted(samples))).hexdigest()[:12]


def download(name: str) -> Path:
    """A model's folder, with all that loading it needs. Safetensors are preferred to pickles."""
    if Path(name).is_dir():
        return Path(name)
    for unwanted in ["*/*", "pytorch_model*"], ["*/*"]:
        if not is_downloaded(name):
            snapshot_download(
                name, revision=PINNED.get(name), allow_patterns=[*_PARTS], ignore_patterns=unwanted
            )
    if not is_downloaded(name) or (folder := _snapshot(name)) is None:
        raise OSError("its weights or its tokenizer are missing")
    return folder


def is_downloaded(name: str) -> bool:
    """Whether a hub model's weights and tokenizer are all here. The hub is then not asked."""

    def here(file: str) -> str | None:
        found = try_to_load_from_cache(name, file, revision=PINNED.get(name))
        return found if isinstance(found, str) else None

    if Path(name).is_dir():
        return False
    weights = ["model.safetensors", "pytorch_model.bin"]
    for listing in [f"{file}.index.json" for file in weights]:
        if index := here(listing):
            shards = {*json.loads(Path(index).read_bytes())["weight_map"].values()}
            weights += [listing] * all(map(here, shards))
    vocabularies = "tokenizer.json", "tokenizer.model", "spm.model", "vocab.txt"
    needs = ["config.json"], ["tokenizer_config.json"], vocabularies, weights
    return all(any(map(here, choices)) for choices in needs)


def stored_config(name: str) -> dict[str, Any]:
    """A model's config.json. It is empty if that can't be read; loading the model will say why."""
    folder = Path(name) if Path(name).is_dir() else _snapshot(name)
    try:
        return {} if folder is None else dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def source_options(name: str) -> dict[str, Any]:
    """For transformers' `from_pretrained`: run no model's own code, and don't wait for the hub."""
    pin = {"revision": PINNED[name]} if name in PINNED else {}
    return {"trust_remote_code": False, "local_files_only": is_downloaded(name), **pin}


def _snapshot(name: str) -> Path | None:
    try:
        config = try_to_load_from_cache(name, "config.json", revision=PINNED.get(name))
        if not isinstance(config, str):
            config = hf_hub_download(name, "config.json", revision=PINNED.get(name))
    except (OSError, ValueError):
        return None
    return Path(config).parent
