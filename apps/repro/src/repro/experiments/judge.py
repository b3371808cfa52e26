"""Measure a judge against people's verdicts on EVOUNA (Wang et al. 2023; Apache-2.0).

Each question goes, with all its answers, to the tuning part or the test part, by its hash.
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
import pandas as pd
from calibrate import proportion, with_interval
from flowtrust import Example, FlowtrustError
from flowtrust.research.labelling import load_judge

from repro.data import DataUnavailableError, Question
from repro.data.question import digest
from repro.data.source import find_files
from repro.reporting.findings import Section
from repro.reporting.tables import table
from repro.study.lab import Lab
from repro.study.study import Study

_SYSTEMS = {"fid": "FiD's short answers", "gpt35": "GPT-3.5's sentences"}
Part = Literal["tuning", "test"]


@dataclass(frozen=True)
class _Judged:
    question: str
    answer: str
    gold: tuple[str, ...]
    correct: bool


def measure(study: Study) -> pd.DataFrame:
    systems = (compare(study.lab, name, study.profile.judged) for name in _SYSTEMS)
    return pd.concat(systems, ignore_index=True)


def compare(lab: Lab, system: str, count: int, part: Part = "test") -> pd.DataFrame:
    """People's verdict on the first `count` of a system's answers, beside each method's.

    Token F1's threshold is chosen on the whole tuning part. Use `part="tuning"` while changing a
    judge, so that the test part stays unseen.
    """
    cases = _cases(lab, system, part)[:count]
    threshold = _best_f1_threshold(_cases(lab, system, "tuning"))
    questions = [Question(Example(c.question, ("-",), answers=c.gold), "evouna") for c in cases]
    judged = lab.judged(questions, [case.answer for case in cases])
    columns = {
        "system": system,
        "people": [case.correct for case in cases],
        "Exact match": [exact_match(case.answer, case.gold) for case in cases],
        "Token F1": [token_f1(case.answer, case.gold) >= threshold for case in cases],
        "`match`": [
            load_judge("match", "cpu").judge(c.question, c.answer, c.gold).correct for c in cases
        ],
        f"`{lab.judge_name}`": [judgement.correct for judgement in judged],
    }
    return pd.DataFrame(columns)


def report(frame: pd.DataFrame, _: Path) -> Section:
    systems = dict(iter(frame.groupby("system")))
    header = [f"{_SYSTEMS[name]} (n = {len(rows)})" for name, rows in systems.items()]
    lines = [
        [name, *(with_interval(proportion(rows[name] == rows.people)) for rows in systems.values())]
        for name in frame.columns[2:]
    ]
    text = (
        "How often each judge agrees with people's verdicts on one half of EVOUNA. The aim is "
        "0.90. The judges' rules and token F1's threshold were tuned on the other half. EVOUNA's "
        "gold answers are short, so this says little about MS MARCO's long ones."
    )
    return Section(f"{text}\n\n{table(['Judge', *header], lines)}")


def _cases(lab: Lab, system: str, part: Part) -> list[_Judged]:
    if lab.data is None:
        raise DataUnavailableError(
            "EVOUNA is not on the hub; pass --data with a folder that holds it."
        )
    path = find_files(lab.data, "evouna-nq.json", "NQ.json")[0]
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        rows = sorted(json.load(file), key=lambda row: digest(row["question"]))
    cases = [
        _Judged(row["question"], str(row[f"answer_{system}"] or ""), gold, verdict)
        for row in rows
        if not row["improper"]
        and part_of(row["question"]) == part
        and isinstance(verdict := row.get(f"judge_{system}"), bool)
        and (gold := tuple(text for text in row["golden_answer"].split("/") if text.strip()))
    ]
    if not cases:
        raise FlowtrustError(f"{path} has no verdicts on '{system}' in its {part} part.")
    return cases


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


def _best_f1_threshold(cases: Sequence[_Judged]) -> float:
    scores = np.array([token_f1(case.answer, case.gold) for case in cases])
    correct = np.array([case.correct for case in cases])
    return float(max(np.unique(scores), key=lambda cut: int(((scores >= cut) == correct).sum())))
