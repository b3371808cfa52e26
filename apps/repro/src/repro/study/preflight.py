"""Check that the paper's models can be fetched and fit in memory, before a run of many hours."""

from pathlib import Path

import psutil
import torch
from flowtrust import FlowtrustError
from flowtrust.research.labelling import PAPER_JUDGE_MODELS
from huggingface_hub import hf_hub_download

from repro.study.profiles import Profile

# Billions of parameters, from the model cards. A model that is not listed counts as small.
_BILLIONS = {
    "meta-llama/Llama-3.2-3B-Instruct": 3.2,
    "google/gemma-3-4b-it": 4.3,
    "Qwen/Qwen3-Reranker-8B": 8.2,
    "Qwen/Qwen2.5-7B-Instruct": 7.6,
}
_WORKING_GB = 4


def check(profile: Profile, device: str) -> None:
    """Raise one error that names everything that is missing."""
    generators = [generator.model for generator in profile.generators]
    judges = PAPER_JUDGE_MODELS if profile.judge == "paper" else ()
    rerankers = [profile.recipe.reranker, *(name for name, _ in profile.rerankers)]
    problems = []
    names = dict.fromkeys([*generators, *rerankers, profile.encoder, *judges])
    if closed := [name for name in names if not _reachable(name)]:
        problems.append(
            f"can't fetch {', '.join(closed)} (check your connection; for a gated model, accept "
            "its licence and run `hf auth login`)"
        )
    # A generator and the reranker, in float32, are loaded beside the judge, in bfloat16.
    floats = max(_BILLIONS.get(name, 0) for name in generators) + _BILLIONS.get(rerankers[0], 0)
    needed = 4 * floats + 2 * sum(_BILLIONS.get(name, 0) for name in judges) + _WORKING_GB
    if needed > (free := _free_gb(device)):
        problems.append(f"needs about {needed:.0f} GB of memory, but {free:.0f} GB are free")
    if problems:
        raise FlowtrustError(f"The {profile.name} profile {' and '.join(problems)}.")


def _reachable(name: str) -> bool:
    try:
        return Path(name).is_dir() or bool(hf_hub_download(name, "config.json"))
    except (OSError, ValueError):
        return False


def _free_gb(device: str) -> float:
    if device.startswith(("cuda", "auto")) and torch.cuda.is_available():
        return torch.cuda.mem_get_info(None if device == "auto" else device)[0] / 1e9
    return float(psutil.virtual_memory().available / 1e9)
