"""The published figures that apply to the models in use. `repro report --demo` writes them."""

import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import PurePath
from typing import Any


def published() -> Any:
    return json.loads((files("demo") / "reproduction.json").read_bytes())


def of_verifier(figures: Any, models: Mapping[str, str | None]) -> Any:
    """None unless they were measured with this very verifier and checker."""
    name = PurePath(models["verifier"] or "").name
    measured = (one for one in figures["verifiers"] if one["id"] == models["checker"])
    return next((one for one in measured if name in (one["name"], "auto")), None)
