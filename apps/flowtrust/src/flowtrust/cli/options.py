"""The flags that the commands share."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import typer

from flowtrust.errors import FlowtrustError
from flowtrust.limits import MAX_CHARACTERS
from flowtrust.text.templates import TEMPLATES

if TYPE_CHECKING:
    from flowtrust.confidence.trees.calibrator import Calibrator
    from flowtrust.labels import judgement
    from flowtrust.recipe import Detail
    from flowtrust.runs.workers import RecordSource

_FITTED = "By default, what the calibrator was fitted with."
File = Annotated[
    Path, typer.Argument(help="JSONL, JSON, CSV, TSV or Parquet; - for standard input.")
]
Model = Annotated[str | None, typer.Option(help="A hub name or folder. By default SmolLM2-360M.")]
Reranker = Annotated[str | None, typer.Option(help=f"A hub name or folder. {_FITTED}")]
Verifier = Annotated[
    str | None,
    typer.Option(help="large, base, multilingual or a folder. By default, by the language."),
]
CalibratorFolder = Annotated[Path | None, typer.Option(help="A folder from `flowtrust fit`.")]
Template = Annotated[
    str | None,
    typer.Option(
        help=f"{', '.join(TEMPLATES)}; or text or @FILE with {{context}} and {{question}}."
    ),
]
System = Annotated[str | None, typer.Option(help="Text or @FILE: your template's system message.")]
MaxNewTokens = Annotated[
    int | None, typer.Option(min=1, help="Let answers run past a sentence, up to this long.")
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, mps, ...; spread uses all of them.")]
Quantisation = Annotated[
    str | None, typer.Option(help="bitsandbytes-8bit, bitsandbytes-4bit or torchao.")
]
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
    system: str | None = None
    max_new_tokens: int | None = None
    quantisation: str | None = None
    verifier: str | None = None

    @classmethod
    def among(cls, given: dict[str, Any]) -> Self:
        own = {one.name: given[one.name] for one in fields(cls) if one.name in given}
        for name in ("template", "system"):
            if (own.get(name) or "").startswith("@"):
                own[name] = text_or_file(own[name], name).rstrip("\n")
        return cls(**own)

    def detail(self, calibrator: "Calibrator", view: bool = False) -> "Detail":
        from flowtrust.recipe import Detail

        drawn = Detail.VIEW if view else Detail.NONE
        return calibrator.detail(self.brief, drawn)

    def judge(self, name: str) -> "judgement.Judge":
        from flowtrust.labels.judges import load_judge

        return load_judge(name, self._place())

    def _place(self) -> str:
        """This process's own device. On Ray, the one that was named may be the workers' alone."""
        from flowtrust.models.devices import SPREAD, resolve_device

        # A named device is checked when a model loads, as stored rows need none.
        chosen = self.device in ("auto", SPREAD) or (self.ray and self.device != "cpu")
        return resolve_device("auto") if chosen else self.device

    def open(self) -> tuple["Calibrator", "RecordSource"]:
        """The calibrator and the extractor. No model loads until a row needs it."""
        from flowtrust.confidence.settings import resolve
        from flowtrust.runs.workers import Workers

        elsewhere = ("device", "ray", "max_risk", "confidence_level", "brief")
        calibrator, recipe = resolve(
            accelerated=self._place() != "cpu",
            **{k: v for k, v in asdict(self).items() if k not in elsewhere},
        )
        return calibrator, Workers(self.device, self.ray).extractor(recipe)


def text_or_file(argument: str, role: str = "context") -> str:
    if not argument.startswith("@"):
        return argument
    try:
        with Path(argument[1:]).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise FlowtrustError(
            f"Can't read the {role} file {argument[1:]}: {error.strerror}."
        ) from error
    except UnicodeDecodeError as error:
        raise FlowtrustError(
            f"The {role} file {argument[1:]} is not UTF-8 text; save it as UTF-8."
        ) from error
    if len(text) > MAX_CHARACTERS:
        raise FlowtrustError(
            f"The {role} file {argument[1:]} is over the limit of {MAX_CHARACTERS:,} characters.",
            kind="too_large",
        )
    return text
