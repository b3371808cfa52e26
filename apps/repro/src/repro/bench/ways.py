"""Each way in, on a few answers and on ten times as many, against Python with its model loaded."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flowtrust import Assessor

from repro.bench.measuring import Bench, Result, seconds
from repro.bench.proxy import proxied
from repro.bench.serving import Server
from repro.data.claims import written

_FEW = 4
_TO_FIT = 20  # `fit` refuses fewer than 8 wrong answers
Row = dict[str, Any]
Ways = Mapping[str, Callable[[Sequence[Row]], object]]


def against_python(bench: Bench) -> Iterator[Result]:
    assessor, rows = Assessor.from_pretrained(device=bench.device), _rows()
    next(assessor.assess_many(rows[-1:]))
    with proxied(bench) as (server, _):
        server.assess(rows[-1])
        ways: Ways = {
            "`score`": partial(_command, "score", "--out=verdicts.jsonl"),
            "`eval`": partial(_command, "eval"),
            "The service": lambda some: [server.assess(x)[0].raise_for_status() for x in some],
            "The proxy": lambda some: [_chat(server, row) for row in some],
        }
        for count in _FEW, 10 * _FEW:
            yield from _compared(assessor, rows[:count], ways)
    fit = {"`fit --adapt`": partial(_command, "fit", "--adapt", "--out=calibrator")}
    for count in _TO_FIT, 10 * _TO_FIT:
        yield from _compared(assessor, rows[:count], fit)


def _compared(assessor: Assessor, rows: Sequence[Row], ways: Ways) -> Iterator[Result]:
    python = seconds(lambda: [*assessor.assess_many(rows)])
    for name, way in ways.items():
        taken = seconds(partial(way, rows))
        measured = f"{taken / python:.2f} x; {taken:.1f} s against {python:.1f} s"
        yield Result(f"{name}, {len(rows)} answers", measured)


def _rows() -> list[Row]:
    """Model-written answers to different questions, sound and wrong in turn."""
    domains = (*written.DEVELOPMENT, "health", "government")
    every = [row for domain in domains for row in written.read(Path(), domain)]
    first = [at for at, row in enumerate(every[:-1]) if row.correct and not every[at + 1].correct]
    return [
        {"question": x.question, "context": x.passages, "answer": x.answer, "correct": x.correct}
        for x in (every[at + number % 2] for number, at in enumerate(first))
    ]


def _command(name: str, *arguments: Any) -> None:
    *flags, rows = arguments
    with TemporaryDirectory() as folder:
        Path(folder, "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        line = [str(Path(sys.executable).with_name("flowtrust")), name, "rows.jsonl", *flags]
        subprocess.run(line, check=True, capture_output=True, cwd=folder)


def _chat(server: Server, row: Row) -> object:
    messages = [{"role": "user", "content": row["question"] or "Sum this up."}]
    chat = {"messages": messages, "documents": row["context"], "reply": row["answer"], "rush": True}
    return server.http.post("/v1/chat/completions", json=chat).raise_for_status()
