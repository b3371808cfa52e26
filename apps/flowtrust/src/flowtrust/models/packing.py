"""Whether the models that Flowtrust loads get packed weights."""

import os


def packs_weights() -> bool:
    """Yes where the processor gains by it, unless `FLOWTRUST_PACK=0` asks for stock float32."""
    from flow_attrib import can_pack

    return os.environ.get("FLOWTRUST_PACK") != "0" and can_pack()
