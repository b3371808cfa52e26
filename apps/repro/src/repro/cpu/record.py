"""The small part of a run that is fit to publish: ids, features and labels, and no text."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from repro.rows import Row
from repro.splits import split_of


def write(path: Path, rows_by_model: Mapping[str, Sequence[Row]]) -> None:
    records = [
        {
            "model": model,
            "id": row.question.id,
            "split": split_of(row.question.group),
            "answerable": row.question.answerable,
            "correct": row.judgement.correct,
            "judge_score": row.judgement.score,
            **row.extraction.features,
        }
        for model, rows in rows_by_model.items()
        for row in rows
    ]
    table = pa.Table.from_pylist(records)
    narrow = [f.with_type(pa.float32()) if f.type == pa.float64() else f for f in table.schema]
    pq.write_table(table.cast(pa.schema(narrow)), path, compression="zstd")
