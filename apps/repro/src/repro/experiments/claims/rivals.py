"""The sentence checker beside its baselines, and beside other people's detectors."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from calibrate import auroc_difference, with_interval
from sklearn.metrics import roc_auc_score

from repro.baselines.sentences import SIGNALS, UNFITTED
from repro.experiments.claims.measures import TEST_SETS, area, f1_of, flags_of, levels
from repro.reporting.findings import signed
from repro.reporting.tables import table
from repro.study.claims import MANY
from repro.study.methods import OURS


def baselines(sets: Mapping[str, pd.DataFrame]) -> list[str]:
    lines = []
    for name in (one for one in sets if one != "refusals"):
        for level, some in zip(("answers", "sentences"), levels(sets[name]), strict=True):
            scored = [one for one in (*SIGNALS, *UNFITTED) if one in some and some[one].count()]
            if scored and some.correct.nunique() == 2:
                best = max(scored, key=lambda one: float(roc_auc_score(some.correct, some[one])))
                lead = auroc_difference(some[OURS], some[best], some.correct, some.group)
                lines.append([TEST_SETS[name], level, best, area(some, best), signed(lead)])
    text = (
        "The best baseline on each set, picked on the test rows themselves. An unfitted one is a "
        "single number: the count of words, the share of a sentence's words that the passages "
        "have, or the entailment model's score on the sources that Flowtrust found. No baseline "
        "can judge a refusal, so each takes Flowtrust's score for one, and the set of refusals is "
        "left out."
    )
    header = ["Test set", "Level", "Best baseline", "Its AUROC", "Flowtrust's lead"]
    return [text, table(header, lines)] if lines else []


def peers(sets: Mapping[str, pd.DataFrame], notes: dict[Any, Any]) -> list[str]:
    lines = [line for name in sets if name != MANY for line in _peers(name, sets[name], notes)]
    text = (
        "Other detectors, from the scores and labels that third parties published for the same "
        "answers. LettuceDetect scores 0 where it finds no span, which lowers its AUROC."
    )
    header = ["Test set", "Detector", "AUROC", "F1", "Flowtrust's lead in F1"]
    return [text, table(header, lines)] if lines else []


def _peers(name: str, rows: pd.DataFrame, notes: dict[Any, Any]) -> Iterator[list[str]]:
    answers = levels(rows)[0].dropna(axis=1, how="all")
    ours = flags_of(answers, OURS, notes)
    names = dict.fromkeys(c[:-6] for c in answers if c.endswith((" label", " score")))
    if names:
        yield [TEST_SETS[name], OURS, area(answers, OURS), with_interval(f1_of(answers, ours)), ""]
    for peer in names:
        known = answers.dropna(
            subset=[c for c in (f"{peer} label", f"{peer} score") if c in answers]
        )
        line = ["", peer, "", "", ""]
        if f"{peer} score" in known:
            line[2] = area(known.assign(score=-known[f"{peer} score"]), "score")
        if f"{peer} label" in known:
            flags = known[f"{peer} label"] == 1
            line[3:] = (
                with_interval(f1_of(known, flags)),
                signed(f1_of(known, ours[known.index], flags)),
            )
        yield line
