"""What the proxy adds to a streamed reply. Its upstream is a mock that replays answers."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from time import perf_counter, sleep
from typing import Any, NamedTuple

import httpx

from repro.bench.measuring import Bench, Result, ratio
from repro.bench.serving import Server, served
from repro.data.claims import load_claims

_WAIT, _TOKENS_A_SECOND = 0.5, 30
_TOKEN = re.compile(r"\s*(?:\w{1,6}|\S)")  # about as many pieces as a tokenizer makes


class _Times(NamedTuple):
    """Seconds from the request to the first token, the last one, and the verdict."""

    first: float
    last: float
    verdict: float


class _Upstream(BaseHTTPRequestHandler):
    """Streams the request's own field `reply`, up to `tokens` of it; with `rush`, at once."""

    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        start = perf_counter() + _WAIT
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for number, token in enumerate(_TOKEN.findall(request["reply"])[: request.get("tokens")]):
            if not request.get("rush"):
                sleep(max(0, start + number / _TOKENS_A_SECOND - perf_counter()))
            self._send({"delta": {"content": token}})
        self._send({"delta": {}, "finish_reason": "stop"})
        self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, choice: dict[str, Any]) -> None:
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def proxied(bench: Bench) -> Iterator[tuple[Server, str]]:
    """The proxy, and its upstream's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Upstream) as upstream:
        Thread(target=upstream.serve_forever, daemon=True).start()
        direct = f"http://127.0.0.1:{upstream.server_port}"
        with served(bench, f"--upstream={direct}") as server:
            yield server, direct
        upstream.shutdown()


def against_direct(bench: Bench) -> Iterator[Result]:
    work = "The proxy's first token"
    if bench.data is None:
        yield Result(work, "not run: pass --data")
        return
    # Six models answer each question, so every seventh row has a new question and writer.
    rows = [row for row in load_claims("ragtruth-qa", bench.data) if row.split == "train"][::7]
    first, verdict = [], []
    with proxied(bench) as (server, direct):
        for row in rows[: bench.pairs]:
            messages = [{"role": "user", "content": row.question}]
            chat = {"messages": messages, "documents": row.passages, "reply": row.answer}
            theirs = _timed(server.http, direct, chat | {"tokens": 1})
            ours = _timed(server.http, "", chat)
            first.append((ours.first, theirs.first))
            verdict.append((ours.verdict - ours.last, ours.last))
    value, measured = ratio(first)
    yield Result(work, measured, "at most 1.1 x direct", value <= 1.1)
    value, measured = ratio(verdict)
    work = "From the reply's last token to the proxy's verdict"
    yield Result(work, measured, "at most 0.1 x the reply's time", value <= 0.1)


def _timed(http: httpx.Client, address: str, chat: dict[str, Any]) -> _Times:
    start, tokens, verdict = perf_counter(), [], float("inf")
    with http.stream("POST", f"{address}/v1/chat/completions", json=chat) as reply:
        for line in reply.iter_lines():
            if line.startswith("data: {"):
                chunk = json.loads(line[6:])
                if chunk["choices"][0]["delta"]:
                    tokens.append(perf_counter() - start)
                elif chunk.get("flowtrust", {}).get("checked"):
                    verdict = perf_counter() - start
    return _Times(tokens[0], tokens[-1], verdict)
