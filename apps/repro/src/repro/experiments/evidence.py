"""How often a method's top word is one that the data set marks as evidence."""

from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import grouped_mean, proportion, with_interval
from flowtrust.research.tracing import Grouping

from repro.data.cases import Case, Cases
from repro.experiments.marks import marked_words, offset, with_marks
from repro.reporting.findings import Section, signed
from repro.reporting.tables import table
from repro.study.profiles import DATASETS
from repro.study.study import Study

_OURS, _BEST_LAYER = "Flowtrust's evidence", "Raw attention, best layer"


def measure(study: Study) -> pd.DataFrame:
    rows = with_marks(study.read())
    hits = {row.question.id: _hits(row) for row in rows}
    rows = rows.with_signals(hits)
    names = [name for name in hits[rows[0].question.id] if name != "by layer"]
    columns = {name: rows.signal(name) for name in names}
    columns[_BEST_LAYER] = rows.out_of_fold(_best_layer)
    frame = rows.frame({name: column.astype(bool) for name, column in columns.items()})
    frame["chance"] = [marked_words(row).mean() for row in rows]
    frame.attrs = {"methods": list(columns)}
    return frame


def _best_layer(fitted: Cases, rows: Cases) -> np.ndarray:
    return np.asarray(rows.signal("by layer")[:, fitted.signal("by layer").mean(0).argmax()])


def _hits(row: Case) -> dict[str, np.ndarray]:
    marked, layouts, relevance = marked_words(row), row.layouts, row.relevance
    words, ends = Grouping(layouts.tokens, relevance.spans), np.array(relevance.spans)[:, 1]
    attention = words.sum(row.signals["attention"].astype(float))
    span = row.record.evidence[0]
    best_sentence = relevance.sentences[relevance.sentence_scores.argmax()]
    # A span is judged by the word at its middle.
    middles = offset(row, span.passage) + (span.start + span.end) // 2, sum(best_sentence) // 2
    ours, sentence = np.searchsorted(ends, middles).clip(max=len(ends) - 1)
    tops = {
        _OURS: ours,
        "Emergence order": words.mean(layouts.order).argmin(),
        "Contribution layout": words.sum(layouts.contribution).argmax(),
        "Principal layout": words.sum(layouts.principal).argmax(),
        "Reranker, top word": relevance.values.argmax(),
        "Reranker, top sentence": sentence,
        "Raw attention, all layers": attention.sum(0).argmax(),
        "by layer": attention.argmax(1),
    }
    return {name: marked[top] for name, top in tops.items()}


def report(frame: pd.DataFrame, _: Path) -> Section:
    parts = {}
    for dataset, rows in frame.groupby("dataset", sort=False):
        parts[f"{DATASETS[dataset]} (n = {len(rows)})"] = rows
        parts[f"{DATASETS[dataset]}, right answers (n = {rows.correct.sum()})"] = rows[rows.correct]
    lines = [
        [name, *(with_interval(proportion(rows[name])) for rows in parts.values())]
        for name in frame.attrs["methods"]
    ]
    lines.append(["A random word", *(f"{rows.chance.mean():.3f}" for rows in parts.values())])
    gains = (
        grouped_mean(rows[_OURS].astype(int) - rows[_BEST_LAYER], rows.passage)
        for rows in parts.values()
    )
    lines.append(["Flowtrust's lead over the best layer", *map(signed, gains)])
    text = (
        "The share of answerable questions where a method's top word lies in the gold answer's "
        "sentence (SQuAD) or in a supporting fact (HotpotQA). Flow and attention show where the "
        "model's answer came from, so for a wrong answer they may rightly point elsewhere. The "
        "reranker never sees the answer. The best layer of attention is chosen out of fold, with "
        "these marks; the flow needs none."
    )
    return Section(f"{text}\n\n{table(['Method', *parts], lines)}")
