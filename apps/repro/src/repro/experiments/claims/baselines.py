"""What a verifier is compared with: its entailment model before training, or another checker."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from calibrate import auroc_difference
from flowtrust.research.running import Extractor, Pipeline, resolve, resolve_device
from verifier import BASES, Finding, Pair, Verifier

from repro.data.claims import Judged
from repro.data.question import digest
from repro.experiments.claims.measures import BY_SENTENCE, TITLES, area
from repro.reporting.findings import signed
from repro.reporting.tables import table
from repro.study.methods import OURS
from repro.training.remembering import Remembering, RememberingModels


class _Bare(Remembering):
    """An entailment model never learnt that a question before its premise is no source."""

    def verify(self, pairs: Iterable[Pair]) -> list[Finding]:
        return super().verify(Pair(pair.source, pair.claim) for pair in pairs)


class _Untuned(RememberingModels):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        base = BASES[str(self.recipe.verifier)]
        plain = Verifier(base, device=resolve_device(self.device))
        self._bare = _Bare(plain, str(base.revision), self.store)

    def verifier(self, name: str) -> Any:
        return self._bare


def untuned(verifier: str, cache: Path, device: str) -> Pipeline:
    """It gets the same statements, sources and sums as the trained one."""
    loaded, recipe = resolve(verifier=verifier)
    return Pipeline(loaded, Extractor(_Untuned(recipe, device, cache)))


def sample(rows: Sequence[Judged], count: int | None) -> list[Judged]:
    """Whole groups in a fixed random order, so a smaller sample is a part of a larger one."""
    if count is None:
        return list(rows)
    groups = {row.group for row in sorted(rows, key=lambda row: digest(row.group))[:count]}
    return [row for row in rows if row.group in groups]


def report(frame: pd.DataFrame, baselines: Sequence[pd.DataFrame]) -> Iterator[str]:
    lines = []
    for name, title in TITLES.items():
        for baseline in baselines:
            ours, theirs = (_ranked(one, name) for one in (frame, baseline))
            both = ours.merge(theirs, on=["id", "place"], suffixes=("", " then"))
            if both.correct.nunique() == 2:
                other = f"{OURS} then"
                lead = auroc_difference(both[OURS], both[other], both.correct, both.group)
                count = f"{len(both)}" + " sentences" * (name in BY_SENTENCE)
                cells = area(both, other), area(both, OURS), signed(lead)
                lines.append([title, baseline.attrs["name"], count, *cells])
    if lines:
        yield (
            "Baselines, each on the same rows as the verifier, from `repro publish --baseline`. An "
            "untuned model gets the same statements and sources. The probes are a checker of "
            "format 3, on SmolLM2-360M."
        )
        yield table(["Set", "Baseline", "Rows", "Its AUROC", "The verifier's", "Lead"], lines)


def _ranked(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    level = "sentence" if name in BY_SENTENCE else "answer"
    rows = frame[(frame.dataset == name) & (frame.level == level)]
    return rows.assign(place=rows.groupby("id").cumcount())
