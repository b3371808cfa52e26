"""Servers on the loopback address: the service, in this process or its own, and a mock upstream."""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import openai
import pytest
from flowtrust import Assessor, Evidence, Example, Sentence, Verdict
from flowtrust.cli import listening
from flowtrust.text.statements import Splitter, statements
from flowtrust_serve.app import build
from flowtrust_serve.backends import Local
from flowtrust_serve.engine import Engine
from flowtrust_serve.running import Listener
from flowtrust_serve.service import Service
from flowtrust_serve.settings import Asked, Limits, Loading, Policy, Settings


@pytest.fixture(scope="session")
def engine(tiny):
    with pytest.warns(match="not calibrated"):
        return Engine(Loading(tiny["model"], tiny["reranker"]))


class Literal:
    """Stands in for an Assessor: a claim is supported if a passage has its very words."""

    def assess_each(self, examples, max_risk, **_):
        for example in examples:
            sentences = self.judged(example, statements(example.answer))
            states = {one.state for one in sentences} - {"no_claim"}
            confidence = 0.9 * (states == {"supported"})
            decision = max_risk and ("accept" if confidence > 1 - max_risk else "abstain")
            fields = {"sentences": tuple(sentences), "decision": decision}
            yield Verdict(example.answer, confidence, True, (), {}, **fields)

    def stream(self, question, context, history, **options):
        example = Example.from_row({"question": question, "context": context, "answer": ""})
        splitter, pieces = Splitter(), []
        return SimpleNamespace(
            feed=lambda piece: pieces.append(piece) or self.judged(example, splitter.feed(piece)),
            finish=lambda: next(
                self.assess_each([replace(example, answer="".join(pieces))], **options)
            ),
        )

    @staticmethod
    def judged(example, said):
        source = " ".join(example.passages).lower()
        nearest = tuple(Evidence(0, 0, len(text), text, 1.0) for text in example.passages[:1])
        states = (
            "no_claim"
            if one.kind != "claim"
            else ("supported" if one.plain.lower() in source else "unsupported")
            for one in said
        )
        return [
            Sentence(one.start, one.end, one.text, nearest, 0.5, state)
            for one, state in zip(said, states, strict=True)
        ]

    def describe(self):
        return dict.fromkeys(["model", "dtype", "reranker", "calibrator", "checker"], "literal")

    def forget(self):
        pass


@pytest.fixture(scope="session")
def literal():
    """The real engine around a `Literal`. A test file makes it its `engine`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Assessor, "from_pretrained", lambda **_: Literal())
        return Engine(Loading())


class Watched:
    """The real engine, which notes its batches, and waits at an answer that says "hold"."""

    def __init__(self, engine):
        self.real, self.batches, self.drop = engine, [], engine.drop
        self.steps = []
        self.holding, self.release = threading.Event(), threading.Event()

    def assess(self, jobs):
        self.batches.append([job.example.id for job in jobs])
        self._meet(" ".join(job.example.answer or "" for job in jobs))
        return self.real.assess(jobs)

    def follow(self, step):
        self.steps.append(step.text)
        self._meet(step.text)
        return self.real.follow(step)

    def _meet(self, text):
        if "hold" in text:
            self.holding.set()
            assert self.release.wait(60)
        if "crash" in text:
            raise RuntimeError(f"It broke on {text}")


@pytest.fixture
def serve(engine):
    """Starts the service in this process, with these settings and limits."""
    with ExitStack() as stack:

        def start(upstream=None, key=None, max_risk=None, loaded=True, **limits):
            policy = Policy(limits.pop("on_fail", "flag"), "No idea.")
            own = {name: limits.pop(name) for name in ("hosts", "log") if name in limits}
            settings = Settings(Limits(**limits), Asked(max_risk), upstream, key, policy, **own)
            service = Service(settings)
            bound, watched = stack.enter_context(listening("127.0.0.1", 0)), Watched(engine)
            address = bound.getsockname()
            stack.callback(stop := Listener(build(service), bound).stop)
            stack.callback(watched.release.set)
            if loaded:
                service.open(Local(watched), engine.describe())
            url = f"http://127.0.0.1:{address[1]}"
            client = stack.enter_context(httpx.Client(base_url=url, timeout=60, trust_env=False))
            return SimpleNamespace(
                url=url, address=address, http=client, engine=watched, service=service, stop=stop
            )

        yield start


@pytest.fixture
def proxy(serve, upstream):
    """The service in front of the mock, with OpenAI's client."""
    with ExitStack() as stack:

        def start(**settings):
            server = serve(upstream.url, **settings)
            client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="theirs", max_retries=0)
            server.client, server.chat = stack.enter_context(client), client.chat.completions
            return server

        yield start


@pytest.fixture(scope="session")
def launched():
    """Runs the real command, and yields once it listens."""

    @contextmanager
    def launch(*arguments, **variables):
        line = [Path(sys.executable).with_name("flowtrust-serve"), "--port", "0", *arguments]
        options = {"stderr": subprocess.PIPE, "encoding": "utf-8", "env": os.environ | variables}
        with subprocess.Popen(line, **options) as process:
            said = []

            def until(words):
                while words not in "".join(said):
                    said.append(process.stderr.readline())
                    assert said[-1], "".join(said)

            try:
                until("Listening")
                url = re.search(r"http://[\d.:]+", "".join(said))[0]
                with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                    yield SimpleNamespace(url=url, http=http, process=process, until=until)
            finally:
                process.terminate()
                process.communicate(timeout=90)

    return launch


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=30):
        end = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < end
            time.sleep(0.01)

    return wait


class Mock(BaseHTTPRequestHandler):
    """Plays the server's `script`: bytes to send, events to wait for, and "cut" to break off."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        status, headers, steps = (self.server.first or [self.server.script]).pop(0)
        self.close_connection = True
        try:
            self._play(status, headers, steps)
        except OSError:
            self.server.left.put(True)

    def do_GET(self):
        self.do_POST()

    def _play(self, status, headers, steps):
        if isinstance(status, threading.Event):
            status.wait(30)
            return
        self.send_response(status)
        for name, value in (headers | {"Transfer-Encoding": "chunked"}).items():
            self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        for step in steps:
            if step == "cut":
                return
            if isinstance(step, threading.Event):
                step.wait(30)
            else:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(step), step))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


class Upstream(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Mock)
        self.first = []  # scripts that are played once each, before `script`
        self.url, self.seen, self.left = (
            f"http://127.0.0.1:{self.server_port}/v1",
            [],
            queue.Queue(),
        )

    def replies(self, content, finish_reason="stop", **message):
        said = {"role": "assistant", "content": content, **message}
        choice = {"index": 0, "message": said, "finish_reason": finish_reason}
        self.body = json.dumps({"id": "r", "choices": [choice]}, indent=1).encode()
        self.script = 200, {"Content-Type": "application/json"}, [self.body]

    def streams(self, *steps):
        """A string is a piece of the reply, and a mapping is a chunk's choice."""
        self.script = 200, {"Content-Type": "text/event-stream"}, [*map(self.event, steps)]

    @staticmethod
    def event(step, **more):
        if isinstance(step, str) and step != "cut":
            step = {"delta": {"content": step}}
        if not isinstance(step, dict):
            return step
        choices = [{"index": 0, "delta": {}, "finish_reason": None} | step] if step else []
        chunk = {"id": "r", "object": "chat.completion.chunk", "created": 1, "model": "m"}
        text = json.dumps(chunk | {"choices": choices} | more, ensure_ascii=False)
        return f"data: {text}\n\n".encode()


@pytest.fixture
def upstream():
    with Upstream() as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
