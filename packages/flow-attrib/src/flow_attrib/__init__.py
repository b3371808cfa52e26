"""Contribution matrices, layouts and per-layer read-outs from one pass over a language model."""

from flow_attrib.contribution import METHODS
from flow_attrib.decoding import Continuation, StopRule
from flow_attrib.families import FAMILIES, UnsupportedModelError, device_of, family_of
from flow_attrib.following import Follower, Place, Reading
from flow_attrib.layouts import direct_contributions, layouts, layouts_by_depth
from flow_attrib.packing import can_pack, pack
from flow_attrib.readouts import Readouts
from flow_attrib.storage import Matrices
from flow_attrib.tracing import Generation, Request, Trace, Tracer, trace

__all__ = [
    "FAMILIES",
    "METHODS",
    "Continuation",
    "Follower",
    "Generation",
    "Matrices",
    "Place",
    "Reading",
    "Readouts",
    "Request",
    "StopRule",
    "Trace",
    "Tracer",
    "UnsupportedModelError",
    "can_pack",
    "device_of",
    "direct_contributions",
    "family_of",
    "layouts",
    "layouts_by_depth",
    "pack",
    "trace",
]
