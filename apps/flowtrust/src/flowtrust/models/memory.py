"""How much memory a model needs, and how much more this process can have."""

import sys
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import psutil
import torch

from flowtrust.recipe import Recipe

# A container's limit and use, and the line of its `memory.stat` for cache that can be given up.
_CGROUP = Path("/sys/fs/cgroup")
_CONTAINER_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "total_inactive_file"),
)


def weights_size(config: Any, recipe: Recipe) -> int:
    """About how many bytes the weights take once loaded. Nothing is allocated to find out."""
    from transformers import AutoModelForCausalLM

    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(
            deepcopy(config), dtype=torch.float32, trust_remote_code=False
        )
    whole, stored = (
        getattr(torch, recipe.dtype).itemsize,
        getattr(config, "quantization_config", {}),
    )
    each: float = whole
    if recipe.quantisation or stored:
        each = 0.56 if "4bit" in (recipe.quantisation or "") or stored.get("load_in_4bit") else 1
    embeddings = model.num_parameters() - (rest := model.num_parameters(exclude_embeddings=True))
    return int(embeddings * whole + rest * each)


def free_memory() -> int:
    """The least of what the system, a container's limit and the process's own limits leave."""
    rooms = [psutil.virtual_memory().available + psutil.swap_memory().free]
    if sys.platform == "linux":
        for limit, used, cache in _CONTAINER_FILES:
            with suppress(OSError, ValueError, KeyError):  # not there, or "max" for no limit
                room = int((_CGROUP / limit).read_text()) - int((_CGROUP / used).read_text())
                lines = (_CGROUP / limit).with_name("memory.stat").read_text().splitlines()
                rooms.append(room + int(dict(map(str.split, lines))[cache]))
        process = psutil.Process()
        held = process.memory_info()
        for kind, size in (psutil.RLIMIT_DATA, held.data), (psutil.RLIMIT_AS, held.vms):
            if (most := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                rooms.append(most - size)
    return max(0, min(rooms))
