"""The flags that the commands share."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import typer

from flowtrust.text.templates import TEMPLATES

if TYPE_CHECKING:
    from flowtrust.confidence.calibrator import Calibrator
    from flowtrust.runs.workers import RecordSource

_FITTED = "By default, what the calibrator was fitted with."
File = Annotated[
    Path, typer.Argument(help="JSONL, JSON, CSV, TSV or Parquet; - for standard input.")
]
Model = Annotated[str | None, typer.Option(help="A hub name or folder. By default SmolLM2-360M.")]
Reranker = Annotated[str | None, typer.Option(help=f"A hub name or folder. {_FITTED}")]
CalibratorFolder = Annotated[Path | None, typer.Option(help="A folder from `flowtrust fit`.")]
Template = Annotated[str | None, typer.Option(help=f"{', '.join(TEMPLATES)}. {_FITTED}")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, mps, ...")]
Dtype = Annotated[str | None, typer.Option(help=f"float32, bfloat16 or float16. {_FITTED}")]
Method = Annotated[str | None, typer.Option(help="How to trace: auto, exact, fast or lowrank.")]
Keep = Annotated[
    int | None, typer.Option(min=1, help="Store only this many entries of a matrix row.")
]
Budget = Annotated[int | None, typer.Option(min=2, help="Reranker calls for each context.")]
Strategy = Annotated[str | None, typer.Option(help="How to spend them: focused, paper or captum.")]
Thorough = Annotated[bool, typer.Option("--thorough", help="Also sample answers, to find rivals.")]
Brief = Annotated[bool, typer.Option("--brief", help="Only the confidence, decision and evidence.")]
MaxRisk = Annotated[
    float | None,
    typer.Option(help="Accept only answers that are wrong at most this often, as 0.2."),
]
Level = Annotated[float, typer.Option(help="The probability that --max-risk holds.")]
Judge = Annotated[
    str, typer.Option(help="Labels answers against gold: entailment, match or paper.")
]
Column = Annotated[list[str] | None, typer.Option(metavar="FIELD=COLUMN", help="Rename a column.")]
Ray = Annotated[
    str | None, typer.Option(metavar="[ADDRESS]", help="Extract on Ray: here, or on that cluster.")
]


@dataclass(frozen=True)
class Options:
    """Their values. None leaves a setting to the calibrator."""

    model: str | None
    calibrator: Path | None
    reranker: str | None
    template: str | None
    dtype: str | None
    device: str
    method: str | None = None
    keep: int | None = None
    budget: int | None = None
    strategy: str | None = None
    thorough: bool = False
    ray: str | None = None
    max_risk: float | None = None
    confidence_level: float = 0.9
    brief: bool = False

    @classmethod
    def among(cls, given: dict[str, Any]) -> Self:
        return cls(**{one.name: given[one.name] for one in fields(cls) if one.name in given})

    def open(self) -> tuple["Calibrator", "RecordSource"]:
        """The calibrator and the extractor. No model loads until a row needs it."""
        from flowtrust.confidence.settings import resolve
        from flowtrust.runs.workers import Workers

        elsewhere = ("device", "ray", "max_risk", "confidence_level", "brief")
        calibrator, recipe = resolve(
            **{k: v for k, v in asdict(self).items() if k not in elsewhere}
        )
        return calibrator, Workers(self.device, self.ray).extractor(recipe)
