"""The model-written answers of this project, as labelled rows."""

from collections.abc import Iterator
from pathlib import Path

from repro.data import twins
from repro.data.claims.judged import Fault, FaultKind, Judged, Side
from repro.data.question import Mark

DOMAINS = tuple(sorted(path.stem for path in twins.FOLDER.glob("*.txt")))
# Held out whole: nothing is trained on these, and nothing is chosen by the second kind.
DEVELOPMENT, TEST = ("culture", "education", "property"), ("farming", "games")
LANGUAGES = {
    **{"de": "German", "es": "Spanish", "fr": "French", "pt": "Portuguese"},
    **{"ru": "Russian", "ar": "Arabic", "zh": "Chinese", "ja": "Japanese"},
}
BRIEF = "brief"
_FOLDERS: dict[Side, str] = {"train": "training", "development": "development", "test": "test"}


def read(_: Path, domain: str) -> Iterator[Judged]:
    """`domain` may also be a language's code, or `BRIEF` for short sources in all of them."""
    if domain == BRIEF:
        for code in LANGUAGES:
            file = twins.FOLDER / "world" / BRIEF / f"{code}.txt"
            yield from _rows(file, f"{code}-{BRIEF}", "train")
    elif domain in LANGUAGES:
        for side, folder in _FOLDERS.items():
            file = twins.FOLDER / "world" / folder / f"{domain}.txt"
            yield from _rows(file, f"{domain}-{folder}", side)
    else:
        side = "test" if domain in TEST else "development" if domain in DEVELOPMENT else "train"
        yield from _rows(twins.FOLDER / f"{domain}.txt", domain, side)


def _rows(file: Path, name: str, side: Side) -> Iterator[Judged]:
    for number, exchange in enumerate(twins.read_exchanges(file)):
        for version, lines in enumerate(exchange.answers()):
            answer, starts = twins.joined(lines)
            placed = list(zip(starts, lines, strict=True))
            slip = next((line.kind for line in lines if line.wrong), "")
            kind: FaultKind = "baseless" if slip in twins.UNSUPPORTED else "conflict"
            yield Judged(
                id=f"{name}:{number}-{version}",
                dataset=f"written-{file.stem}",
                split=side,
                group=f"{name}:{exchange.source}",
                writer="model",
                question=exchange.question or None,
                passages=exchange.passages,
                answer=answer,
                correct=not slip,
                faults=tuple(Fault(at + a, at + b, kind) for at, x in placed for a, b in x.wrong),
                history=exchange.history,
                kind=slip,
                no_claim=tuple((at, at + len(x.text)) for at, x in placed if x.kind == "no_claim"),
                evidence={
                    at: tuple(Mark(*place) for place in line.evidence or true.evidence)
                    for (at, line), true in zip(placed, exchange.lines, strict=True)
                },
            )
