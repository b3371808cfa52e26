"""A table with a line for each answer and for each sentence, from the verdicts that users get."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from flowtrust import FlowtrustError, Sentence, Verdict
from flowtrust.cli import terminal
from flowtrust.research.checking import soundness, stems_of
from flowtrust.research.running import Detail, Extractor, Pipeline, Resuming, resolve
from verifier import DEFAULT

from repro.data.claims import Judged
from repro.experiments.claims.measures import OVERLAP, RISKS
from repro.study.methods import OURS
from repro.training.remembering import RememberingModels
from repro.training.rows import example_of


def pipeline_for(
    verifier: str | None, calibrator: Path | None, cache: Path, device: str
) -> Pipeline:
    loaded, recipe = resolve(calibrator, verifier=verifier or (None if calibrator else DEFAULT))
    extractor = Extractor(RememberingModels(recipe, device, cache))
    return Pipeline(loaded, extractor if recipe.verifier else Resuming(extractor, cache))


def scored(pipeline: Pipeline, name: str, rows: Sequence[Judged]) -> pd.DataFrame:
    """Every score is higher for what is supported."""
    examples, lines = [*map(example_of, rows)], list[dict[str, Any]]()
    with terminal.progress(f"Check {name}", len(rows)) as advance:
        records = pipeline.extractor.extract(examples, Detail.CHECK)
        for row, example, record in zip(rows, examples, records, strict=True):
            if isinstance(record, FlowtrustError):
                raise record
            verdicts = [pipeline.verdict(example, record, risk, reasons=False) for risk in RISKS]
            lines += _lines(row, verdicts)
            advance(1)
    return pd.DataFrame(lines).assign(dataset=name)


def _lines(row: Judged, verdicts: Sequence[Verdict]) -> Iterator[dict[str, Any]]:
    verdict, known = verdicts[0], set(stems_of(" ".join(row.passages)))
    passes = replace(verdict, decision=None).passes
    kept = {x.start: ok for x, ok in zip(verdict.sentences, soundness(verdict), strict=True)}

    def overlap(some: Sequence[Sentence]) -> float:
        each = [stems for one in some if one.state != "no_claim" and (stems := stems_of(one.text))]
        return min((sum(x in known for x in stems) / len(stems) for stems in each), default=1.0)

    shared = {"id": row.id, "group": row.group, "kind": row.kind, "passes": passes}
    answer = {OURS: verdict.confidence, OVERLAP: overlap(verdict.sentences)}
    answer |= {f"{peer} {k}": v for peer, own in row.peers.items() for k, v in own.items()}
    answer |= {f"at {r.most}": x.decision == "accept" for r, x in zip(RISKS, verdicts, strict=True)}
    yield (
        shared
        | {"level": "answer", "correct": row.correct, "calibrated": verdict.calibrated}
        | answer
    )
    for start, end, wrong, conflict in _sentences(row, verdict):
        own = [one for one in verdict.sentences if one.start < end and one.end > start]
        yield shared | {
            "level": "sentence",
            "correct": not wrong,
            "conflict": conflict,
            "characters": end - start,
            "marked": any(one.state == "contradicted" for one in own),
            "kept": all(kept[one.start] for one in own),
            "found": _found(row, own),
            OURS: min((one.confidence or 0 for one in own), default=1),
            OVERLAP: overlap(own),
        }


def _found(row: Judged, own: Sequence[Sentence]) -> float:
    """Whether the first source shown has words that the row marks as its evidence."""
    starts = [start for start in row.evidence if own and start <= own[0].start]
    if not starts or not (marks := row.evidence[max(starts)]) or own[0].state == "unsupported":
        return np.nan
    return any(
        mark.passage == one.passage and mark.start < one.end and one.start < mark.end
        for mark in marks
        for one in own[0].evidence[:1]
    )


def _sentences(row: Judged, verdict: Verdict) -> Iterator[tuple[int, int, bool, bool]]:
    """The publisher's sentences, or else ours, with their labels.

    Of ours, one that makes no claim counts only if it is labelled wrong, and is then a miss. Of a
    model-written twin only the slip counts, as its other sentences are those of the true answer.
    """
    if row.sentences:
        yield from ((a, b, wrong, False) for a, b, wrong in row.sentences if wrong is not None)
    elif row.faults is not None:
        is_twin = row.no_claim is not None and not row.correct
        for one in verdict.sentences:
            kinds = {x.kind for x in row.faults if x.start < one.end and x.end > one.start}
            if kinds or not (one.state == "no_claim" or is_twin):
                yield one.start, one.end, bool(kinds), kinds == {"conflict"}
