"""A check against one pass of ModernBERT-base, which is what LettuceDetect base costs."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from flowtrust import Assessor
from flowtrust.research.running import resolve_device
from transformers import AutoModel, AutoTokenizer
from verifier.loading import fastest_dtype

from repro.bench.measuring import Bench, Result, in_fresh_process, peak_memory, ratio, seconds
from repro.data.claims import Judged, load_claims

_ENCODER = "answerdotai/ModernBERT-base"
_MOST = {"base": (0.5, 1.2), "large": (1.0, 3)}  # with bfloat16, and without
_SCRIPT = f"""
import sys, torch
from transformers import AutoModel, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained("{_ENCODER}", local_files_only=True)
model = AutoModel.from_pretrained("{_ENCODER}", dtype=torch.float32, local_files_only=True)
with torch.inference_mode():
    print(model(**tokenizer(*sys.argv[1:], return_tensors="pt"))[0].shape)
"""


def against_encoder(bench: Bench) -> Iterator[Result]:
    if not (rows := _rows(bench)[: 1 + bench.pairs]):
        yield Result("A check of a RAGTruth answer", "not run: pass --data")
        return
    stock = _encoder(torch.float32, bench.device)
    halves = fastest_dtype(torch.device(resolve_device(bench.device))) == torch.bfloat16
    if halves:
        halved = _encoder(torch.bfloat16, bench.device)
        yield _timed("ModernBERT-base itself in bfloat16", rows, halved, stock)
    for name, most in _MOST.items():
        check = partial(_check, Assessor.from_pretrained(verifier=name, device=bench.device))
        yield _timed(f"A check with `{name}`", rows, check, stock, most[not halves])


def in_other_uses(bench: Bench) -> Iterator[Result]:
    if not (every := _rows(bench)):
        yield Result("A stream, a command and many passages", "not run: pass --data")
        return
    rows, others = every[: 1 + bench.pairs], [x for row in every[::-1] for x in row.passages]
    stock, default = (
        _encoder(torch.float32, bench.device),
        Assessor.from_pretrained(device=bench.device),
    )
    many, few = partial(_check, default, more=others[:17]), partial(_check, default)
    yield _timed("Twenty passages, over three", rows, many, few, 1.5)
    yield _timed("From a stream's last word", rows, partial(_last, default), stock, 0.25)
    yield _timed("A warm `flowtrust ask --answer`, over a script", rows, _ask, _script, 1.1)
    peak = in_fresh_process(partial(_peak, rows[0], others), bench)
    yield Result("Peak memory at 30,000 tokens", f"{peak:.2f} GB", "under 2.5 GB", peak < 2.5)


def _rows(bench: Bench) -> list[Judged]:
    """Six models answer each question, so every seventh row has new passages and a new writer."""
    rows = load_claims("ragtruth-qa", bench.data) if bench.data else []
    return [row for row in rows if row.split == "test"][::7]


Timer = Callable[[Judged], float]


def _timed(
    work: str, rows: Sequence[Judged], ours: Timer, theirs: Timer, most: float = 0
) -> Result:
    """The first pair loads what loads on first use."""
    value, measured = ratio([(ours(row), theirs(row)) for row in rows][1:])
    return (
        Result(work, measured, f"at most {most} x", value <= most)
        if most
        else Result(work, measured)
    )


def _encoder(dtype: torch.dtype, device: str) -> Timer:
    tokenizer = AutoTokenizer.from_pretrained(_ENCODER)
    model: Any = AutoModel.from_pretrained(_ENCODER, dtype=dtype).to(resolve_device(device))

    @torch.inference_mode()
    def timer(row: Judged) -> float:
        inputs = tokenizer(*_texts(row), return_tensors="pt").to(model.device)
        return seconds(partial(model, **inputs))

    return timer


def _texts(row: Judged) -> tuple[str, str]:
    return "\n".join([*row.passages, row.question or ""]), row.answer


def _check(assessor: Assessor, row: Judged, more: Sequence[str] = ()) -> float:
    return seconds(partial(assessor.assess, row.question, [*row.passages, *more], row.answer))


def _last(assessor: Assessor, row: Judged) -> float:
    with assessor.stream(row.question, row.passages) as stream:
        stream.feed(row.answer)
        return seconds(stream.finish)


def _run(*line: str | Path) -> float:
    return seconds(partial(subprocess.run, line, check=True, capture_output=True))


def _ask(row: Judged) -> float:
    flags = [f"--question={row.question}", f"--answer={row.answer}"]
    flags += [f"--context={passage}" for passage in row.passages]
    return _run(Path(sys.executable).with_name("flowtrust"), "ask", *flags)


def _script(row: Judged) -> float:
    return _run(sys.executable, "-c", _SCRIPT, *_texts(row))


def _peak(row: Judged, passages: Sequence[str], bench: Bench) -> float:
    tokenizer, more = AutoTokenizer.from_pretrained(_ENCODER), list[str]()
    for passage, size in zip(
        passages, accumulate(map(len, tokenizer(passages).input_ids)), strict=True
    ):
        more += [passage] * (size <= 30_000)
    with peak_memory() as peak:
        _check(Assessor.from_pretrained(device=bench.device), row, more)
    return peak()
