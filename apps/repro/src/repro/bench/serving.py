"""`flowtrust-serve` under load. It calls only the server that it starts, on loopback."""

import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from statistics import median
from time import perf_counter
from typing import Any

import httpx
import psutil
from flowtrust import FlowtrustError

from repro.bench.measuring import Bench, Result, ratio, seconds

_CALLERS, _ROUNDS, _REQUESTS, _QUEUE = 16, 5, 100, 16


@dataclass(frozen=True)
class Server:
    http: httpx.Client
    process: psutil.Process

    def assess(self, row: dict[str, Any]) -> tuple[httpx.Response, float]:
        start = perf_counter()
        return self.http.post("/v1/assess", json=row), perf_counter() - start


@contextmanager
def served(bench: Bench, *flags: str) -> Iterator[Server]:
    line = [sys.executable, "-m", "flowtrust_serve", "--port=0", f"--device={bench.device}"]
    with subprocess.Popen([*line, *flags], stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            said = ""
            while "Ready." not in said:
                if not (more := process.stderr and process.stderr.readline()):
                    raise FlowtrustError(f"The service did not start. {said}")
                said += more
            address, limits = re.findall(r"http://[\d.:]+", said)[0], httpx.Limits()
            with httpx.Client(
                base_url=address, timeout=600, limits=limits, trust_env=False
            ) as http:
                yield Server(http, psutil.Process(process.pid))
        finally:
            process.terminate()


def under_load(bench: Bench) -> Iterator[Result]:
    rows, assessor = _rows(bench, _ROUNDS * _REQUESTS), bench.assessor
    next(assessor.assess_many(rows[-1:], brief=True))
    times, memory, expected, right, health = [], [], [], 0, []
    with served(bench, f"--queue={_QUEUE}") as server, ThreadPoolExecutor(_CALLERS) as callers:
        for first in range(0, len(rows), _REQUESTS):
            some, start = rows[first : first + _REQUESTS], perf_counter()
            expected += [one.confidence for one in assessor.assess_many(some, brief=True)]
            middle, replies = perf_counter(), []
            for reply, _ in callers.map(server.assess, some):
                replies.append(reply)
                health.append(seconds(lambda: server.http.get("/health").raise_for_status()))
            times.append((middle - start, perf_counter() - middle))
            memory.append(server.process.memory_info().rss / 1e9)
            right += sum(map(_is_right, replies, some, expected[first:]))
        with ThreadPoolExecutor(5 * _QUEUE) as crowd:
            burst = [*crowd.map(server.assess, rows[: 5 * _QUEUE])]
    measured = f"{right} of {len(rows)} with their own id, answer and confidence"
    yield Result(f"{_CALLERS} callers", measured, "none lost or mixed up", right == len(rows))
    value, measured = ratio(times)
    yield Result("- throughput", measured, "at least 0.9 x `assess_many`", value >= 0.9)
    measured = f"{', '.join(f'{size:.2f}' for size in memory)} GB after each {_REQUESTS}"
    yield Result("- memory", measured, "flat, within 10%", memory[-1] <= 1.1 * memory[0])
    yield Result("- `/health` meanwhile", _spread(health))
    refused = [time for reply, time in burst if reply.status_code == 429]
    served_right = sum(map(_is_right, (reply for reply, _ in burst), rows, expected))
    measured = f"{len(refused)} refused, {_spread(refused or [0])}; {served_right} right"
    met = 0 < len(refused) == len(burst) - served_right and max(refused) < 1
    work = f"{len(burst)} requests at once, with room for {_QUEUE}"
    yield Result(work, measured, "the excess refused at once, the rest right", met)


def _rows(bench: Bench, count: int) -> list[dict[str, Any]]:
    """One-sentence answers. Neighbours have different passages, so neither side shares any work."""
    return [
        {
            "id": number,
            "question": one.question,
            "context": one.passages,
            "answer": " ".join(one.passages[0].split()[number % 7 :][:14]) + ".",
        }
        for number, one in enumerate(islice(cycle(bench.one_per_passage), count))
    ]


def _is_right(reply: httpx.Response, row: dict[str, Any], confidence: float) -> bool:
    got = reply.json()
    own = (got.get("id"), got.get("answer")) == (row["id"], row["answer"])
    return own and bool(abs(got["confidence"] - confidence) < 0.005)


def _spread(times: Sequence[float]) -> str:
    return f"in {median(times) * 1000:.0f} ms (at most {max(times) * 1000:.0f})"
