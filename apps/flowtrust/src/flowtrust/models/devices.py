"""Where a model runs."""

import torch

from flowtrust.errors import FlowtrustError

# As a device: the generator goes over all the accelerators, and what is left to the CPU and disk.
SPREAD = "spread"


def resolve_device(device: str) -> str:
    if device in ("auto", SPREAD):
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FlowtrustError(f"The device '{device}' is not available; try 'cpu'.") from error
    return device
