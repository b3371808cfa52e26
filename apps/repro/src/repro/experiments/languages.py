"""The English calibrator on XQuAD's translations."""

from pathlib import Path

import pandas as pd
from calibrate import evaluate, with_interval

from repro.data import load
from repro.data.splits import split_of
from repro.data.xquad import LANGUAGES
from repro.reporting.findings import Section, area
from repro.reporting.tables import table
from repro.study.methods import OURS, PAPER
from repro.study.profiles import draw
from repro.study.study import Study


def measure(study: Study) -> pd.DataFrame:
    frames = []
    for code in LANGUAGES:
        questions = load(f"xquad-{code}", study.lab.data)
        unseen = [question for question in questions if split_of(question.group) == "test"]
        rows = study.extract(draw(unseen, study.profile.translated))
        frames.append(rows.frame(study.held_out_scores(rows)))
    return pd.concat(frames, ignore_index=True)


def report(frame: pd.DataFrame, _: Path) -> Section:
    lines = []
    for code, language in LANGUAGES.items():
        rows = frame[frame.dataset == f"xquad-{code}"]
        areas = [with_interval(area(rows, name)) for name in (OURS, PAPER, "PPL")]
        ece = with_interval(evaluate(rows[OURS], rows.correct, groups=rows.passage).ece)
        means = f"{rows.correct.mean():.0%}", f"{rows[OURS].mean():.0%}"
        lines.append([language, len(rows), *areas, *means, ece])
    text = (
        "AUROC on the same XQuAD questions in each language. All are answerable, and come from "
        "test articles. The calibrator, prompt and reranker are the ones used for English. The "
        "judge's entailment model reads only English, so answers in other languages are labelled "
        "mostly by matching words."
    )
    header = ["Language", "n", OURS, PAPER, "PPL", "Right", "Mean confidence", "ECE"]
    return Section(f"{text}\n\n{table(header, lines)}")
