"""How many workers a Ray cluster has room for, and what each asks of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flowtrust.errors import FlowtrustError

_MOST_CORES = 4


@dataclass(frozen=True)
class Placement:
    workers: int
    cores: int
    gpus: int
    memory: int


def placed(nodes: Sequence[Mapping[str, float]], memory: int, gpus: int) -> Placement:
    """Each worker must fit on one node, with `memory` bytes and `gpus` of its GPUs."""
    able = [node for node in nodes if node.get("CPU", 0) >= 1 and node.get("GPU", 0) >= gpus]
    if not able:
        needs = "a core and a GPU" if gpus else "a core"
        raise FlowtrustError(f"No node of the Ray cluster has {needs} to give; add one that has.")
    roomy = [node for node in able if node.get("memory", 0) >= memory]
    if not roomy:
        most = max(node.get("memory", 0) for node in able)
        raise FlowtrustError(
            f"A Ray worker needs about {memory / 1e9:.1f} GB of memory, and the largest node "
            f"offers {most / 1e9:.1f} GB; use a larger node or a smaller model.",
            kind="too_large",
        )
    # Each worker holds the models, so many cores go to few workers.
    counts = [int(node["CPU"]) for node in roomy]
    cores = 1 if gpus else max(1, min(_MOST_CORES, sum(counts) // 2, *counts))
    asked = {"CPU": cores, "memory": memory} | ({"GPU": gpus} if gpus else {})
    workers = sum(min(int(node[name] // asked[name]) for name in asked) for node in roomy)
    return Placement(workers, cores, gpus, memory)
