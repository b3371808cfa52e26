"""The work behind each command, and the flags that they share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flowtrust.confidence.deciding import Decider


@dataclass(frozen=True)
class Settings:
    """None leaves a setting to the calibrator."""

    model: str | None
    calibrator: Path | None
    reranker: str | None
    template: str | None
    dtype: str | None
    method: str | None
    keep: int | None
    budget: int | None
    strategy: str | None
    thorough: bool
    device: str
    ray: str | None = None
    max_risk: float | None = None
    confidence_level: float = 0.9

    def decider(self) -> "Decider":
        """Checks the calibrator and the risk, before any model takes its time to load."""
        from flowtrust.confidence.deciding import Decider

        elsewhere = ("device", "ray", "max_risk", "confidence_level")
        decider = Decider(**{k: value for k, value in asdict(self).items() if k not in elsewhere})
        if self.max_risk is not None:
            decider.detector.guarantee(self.max_risk, self.confidence_level)
        return decider
