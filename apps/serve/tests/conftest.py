"""Servers on the loopback address: the service, in this process or its own, and a mock upstream."""

import json
import os
import queue
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import openai
import pytest
from flowtrust import cli
from flowtrust.confidence.folders import load_calibrator, save_calibrator
from flowtrust_serve.app import build
from flowtrust_serve.backends import Local
from flowtrust_serve.engine import Engine
from flowtrust_serve.running import Listener
from flowtrust_serve.service import Service
from flowtrust_serve.settings import Asked, Limits, Loading, Policy, Settings

NAMES = "Rollo", "Emma", "Odo", "Gunnor", "Tancred", "Sibyl", "Drogo"


@pytest.fixture(scope="session")
def answers():
    """Rows of each form. One in two has a name that its passage lacks, which the verifier sees."""
    forms = "{}.", "The town was founded long ago by {}.", "By {}. It has a mill. So it is. Yes."
    return [
        {
            "question": "Who founded the town?",
            "context": f"{NAMES[at % 7]} founded town {at // 2}. It has a mill.",
            "answer": forms[at // 2 % 3].format(NAMES[(at + at % 2) % 7]),
            "correct": not at % 2,
        }
        for at in range(300)
    ]


@pytest.fixture(scope="session")
def flowtrust():
    """Runs that command in this process, where torch is already imported."""

    def run(*arguments):
        assert not cli.app([*map(str, arguments)], standalone_mode=False)

    return run


@pytest.fixture(scope="session")
def fit(tiny, flowtrust):
    def run(labels):
        out, models = labels.with_name("calibrator"), ("model", "reranker", "verifier")
        flowtrust("fit", labels, "--adapt", "--out", out, *(f"--{x}={tiny[x]}" for x in models))
        return out

    return run


@pytest.fixture(scope="session")
def calibrator(answers, fit, tmp_path_factory):
    """For the tiny verifier, so that a verdict can be accepted."""
    labels = tmp_path_factory.mktemp("fit") / "labels.jsonl"
    labels.write_text("".join(f"{json.dumps(row)}\n" for row in answers))
    fitted, folder = load_calibrator(fit(labels)), labels.with_name("lenient")
    # All right answers score nearly the same, so the threshold would fall among them.
    held = tuple(x._replace(probability=min(x.probability, 0.6)) for x in fitted.checker.held_out)
    save_calibrator(replace(fitted, checker=replace(fitted.checker, held_out=held)), folder)
    return folder


@pytest.fixture(scope="session")
def engine(calibrator):
    return Engine(Loading(calibrator=calibrator))


@pytest.fixture(scope="session")
def shipped():
    """The engine that the command starts with no flags."""
    return Engine(Loading())


@pytest.fixture(scope="session")
def listening_program(eventually):
    """Runs another project's server on a free port, and yields its address once it is well."""

    @contextmanager
    def run(line, health, **variables):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        line, url = [*line, "--host", "127.0.0.1", "--port", str(port)], f"http://127.0.0.1:{port}"

        def is_well():
            assert process.poll() is None
            with suppress(httpx.TransportError):
                return httpx.get(url + health, trust_env=False).is_success

        with subprocess.Popen(line, env=os.environ | variables) as process:
            try:
                eventually(is_well, 300)
                yield url
            finally:
                process.terminate()

    return run


@pytest.fixture(scope="session")
def writer(listening_program):
    """A real small model behind `transformers serve`, and what it writes about a dam.

    The passage answers one question, and the model invents an answer to the other.
    """
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    line = [Path(sys.executable).with_name("transformers"), "serve", model, "--dtype", "float32"]
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}

    def asking(question):
        text = f"Context: The Vell dam was finished in 1962.\nQuestion: {question}"
        request = {"model": model, "temperature": 0, "max_tokens": 40}
        request["messages"] = [{"role": "user", "content": text}]
        with openai.OpenAI(base_url=f"{url}/v1", api_key="none") as client:
            written = client.chat.completions.create(**request).choices[0].message.content
        return SimpleNamespace(request=request, written=written)

    with listening_program([*line, "--device", "cpu"], "/health", **quiet) as url:
        sound, false = map(asking, ["When was the Vell dam finished?", "Who designed the dam?"])
        assert "1962" in sound.written
        assert "designed by" in false.written
        yield SimpleNamespace(url=f"{url}/v1", model=model, sound=sound, false=false)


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

        def start(upstream=None, key=None, max_risk=None, loaded=True, engine=engine, **limits):
            policy = Policy(limits.pop("on_fail", "flag"), "No idea.")
            own = {name: limits.pop(name) for name in ("hosts", "log") if name in limits}
            settings = Settings(Limits(**limits), Asked(max_risk), upstream, key, policy, **own)
            service = Service(settings)
            bound, watched = stack.enter_context(cli.listening("127.0.0.1", 0)), Watched(engine)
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
    """The service in front of the mock or another upstream, with OpenAI's client."""
    with ExitStack() as stack:

        def start(url=upstream.url, **settings):
            server = serve(url, **settings)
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
