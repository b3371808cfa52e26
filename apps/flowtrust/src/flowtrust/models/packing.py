"""Whether the models that Flowtrust loads get packed weights."""

import os


def may_round() -> bool:
    """`FLOWTRUST_PACK=0` keeps every model's weights in floating point."""
    return os.environ.get("FLOWTRUST_PACK") != "0"


def packs_weights() -> bool:
    from flow_attrib import can_pack

    return may_round() and can_pack()
