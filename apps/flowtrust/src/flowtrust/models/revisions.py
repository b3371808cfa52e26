"""Which files a model's name stands for on this machine."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache

# By default transformers downloads kernels for a model on a GPU, and runs their code.
NO_HUB_KERNELS: dict[str, Any] = {"use_kernels": False}
# A folder may also hold checkpoints and logs, which are no part of the model.
_PARTS = (
    "model*.safetensors",
    "pytorch_model*.bin",
    "config.json",
    "generation_config.json",
    "tokenizer*",
    "chat_template*",
    "vocab*",
    "merges.txt",
)


def revision(name: str) -> str:
    """A hub model's commit, or the name, size and time of each file of a model in a folder.

    It is empty for a model that can't be had. Loading that model will say why.
    """
    if Path(name).is_dir():
        files = sorted(file for pattern in _PARTS for file in Path(name).glob(pattern))
        return "; ".join(f"{f.name} {f.stat().st_size} {f.stat().st_mtime_ns}" for f in files)
    snapshot = _snapshot(name)
    return "" if snapshot is None else snapshot.name


def is_downloaded(name: str) -> bool:
    """Whether a hub model's weights and tokenizer are all here. The hub is then not asked."""

    def here(file: str) -> str | None:
        return found if isinstance(found := try_to_load_from_cache(name, file), str) else None

    if Path(name).is_dir():
        return False
    weights = ["model.safetensors", "pytorch_model.bin"]
    if index := here("model.safetensors.index.json"):
        shards = {*json.loads(Path(index).read_bytes())["weight_map"].values()}
        weights += ["model.safetensors.index.json"] * all(map(here, shards))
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
    return {"trust_remote_code": False, "local_files_only": is_downloaded(name)}


def _snapshot(name: str) -> Path | None:
    try:
        cached = try_to_load_from_cache(name, "config.json")
        config = cached if isinstance(cached, str) else hf_hub_download(name, "config.json")
    except (OSError, ValueError):
        return None
    return Path(config).parent
