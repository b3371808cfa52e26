"""Measure a judge against people's verdicts on EVOUNA (Wang et al. 2023; Apache-2.0).

A hash of each question puts it in the tuning part or the test part, with all its answers.
"""

import gzip
import json
import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from calibrate import Estimate
from flowtrust.display import with_interval
from flowtrust.errors import FlowtrustError
from flowtrust.judge import Judge, load_judge
from scipy.stats import binomtest

from repro.data.question import digest
from repro.data.source import find_files
from repro.lab import Lab
from repro.tables import table

SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")  # only FiD gives short answers
Part = Literal["tuning", "test"]


@dataclass(frozen=True)
class Agreement:
    """The share of `n` answers that a method labels as people did, with a 95% Wilson interval."""

    system: str
    method: str
    n: int
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class _Case:
    question: str
    answer: str
    gold: list[str]
    correct: bool


def run(lab: Lab, questions: int) -> None:
    if lab.data is None:
        raise FlowtrustError("EVOUNA is not on the hub; pass --data with a folder that holds it.")
    results = measure_judges(lab.data, [load_judge("match"), lab.judge], ["fid"], questions)
    lines = ([r.method, r.n, with_interval(Estimate(r.share, r.low, r.high))] for r in results)
    heading = "Agreement with people's verdicts on FiD's answers in EVOUNA's test part."
    lab.publish("judge", f"{heading}\n\n{table(['Judge', 'n', 'Agreement'], lines)}")


def measure_judges(
    data_dir: Path,
    judges: Sequence[Judge],
    systems: Sequence[str] = SYSTEMS,
    questions: int | None = None,
    part: Part = "test",
) -> list[Agreement]:
    """Compare `judges`, exact match and token F1 on the first `questions` of a part, per system.

    Token F1's threshold is chosen for each system on the whole tuning part. Use `part="tuning"`
    while changing a judge, so that the test part stays unseen.
    """
    path = find_files(data_dir, "evouna-nq.json", "NQ.json")[0]
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        rows = sorted(json.load(file), key=lambda row: digest(row["question"]))

    def cases_of(system: str, part: Part) -> list[_Case]:
        cases = [
            _Case(row["question"], str(row[f"answer_{system}"] or ""), gold, verdict)
            for row in rows
            if not row["improper"]
            and part_of(row["question"]) == part
            and isinstance(verdict := row.get(f"judge_{system}"), bool)
            and (gold := [text for text in row["golden_answer"].split("/") if text.strip()])
        ]
        if not cases:
            raise FlowtrustError(f"{path} has no verdicts on '{system}' in its {part} part.")
        return cases

    results = []
    for system in systems:
        cases = cases_of(system, part)[:questions]
        threshold = _best_f1_threshold(cases_of(system, "tuning"))
        labels = {
            "exact match": [exact_match(case.answer, case.gold) for case in cases],
            "token F1": [token_f1(case.answer, case.gold) >= threshold for case in cases],
        }
        for judge in judges:
            labels[judge.name] = [judge.judge(c.question, c.answer, c.gold).correct for c in cases]
        for method, said in labels.items():
            agreed = sum(label == case.correct for label, case in zip(said, cases, strict=True))
            interval = binomtest(agreed, len(cases)).proportion_ci(method="wilson")
            low, high = float(interval.low), float(interval.high)
            results.append(Agreement(system, method, len(cases), agreed / len(cases), low, high))
    return results


def part_of(question: str) -> Part:
    return "test" if int(digest(question), 16) % 2 else "tuning"


def exact_match(answer: str, gold: Sequence[str]) -> bool:
    """SQuAD's exact match, against any gold answer."""
    return _tokens(answer) in map(_tokens, gold)


def token_f1(answer: str, gold: Sequence[str]) -> float:
    """SQuAD's token F1, against the closest gold answer."""
    said = Counter(_tokens(answer))
    truths = (Counter(_tokens(text)) for text in gold)
    return max(
        2 * (said & truth).total() / max(said.total() + truth.total(), 1) for truth in truths
    )


def _tokens(text: str) -> list[str]:
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def _best_f1_threshold(cases: Sequence[_Case]) -> float:
    scores = np.array([token_f1(case.answer, case.gold) for case in cases])
    correct = np.array([case.correct for case in cases])
    return float(max(np.unique(scores), key=lambda cut: int(((scores >= cut) == correct).sum())))
