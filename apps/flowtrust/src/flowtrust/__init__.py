"""A calibrated probability that a language model's answer is right, with the words it came from."""

from typing import TYPE_CHECKING, Any

from flowtrust.errors import CalibrationWarning, FlowtrustError
from flowtrust.example import Example
from flowtrust.verdict import Citation, Doubt, Evidence, Rival, Sentence, Verdict

if TYPE_CHECKING:
    from flowtrust.assessor import Assessor

__all__ = [
    "Assessor",
    "CalibrationWarning",
    "Citation",
    "Doubt",
    "Evidence",
    "Example",
    "FlowtrustError",
    "Rival",
    "Sentence",
    "Verdict",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command prints its help without waiting for torch.
    if name == "Assessor":
        from flowtrust.assessor import Assessor

        return Assessor
    raise AttributeError(f"module 'flowtrust' has no attribute {name!r}")
