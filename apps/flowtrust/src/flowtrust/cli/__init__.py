"""The `flowtrust` command, and the options and terminal habits that the other commands share."""

from flowtrust.cli import terminal
from flowtrust.cli.commands import app, main
from flowtrust.cli.options import (
    CalibratorFolder,
    Device,
    Dtype,
    Model,
    Quantisation,
    Ray,
    Reranker,
    Verifier,
)
from flowtrust.cli.sockets import listening

__all__ = [
    "CalibratorFolder",
    "Device",
    "Dtype",
    "Model",
    "Quantisation",
    "Ray",
    "Reranker",
    "Verifier",
    "app",
    "listening",
    "main",
    "terminal",
]
