import os
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import docx
import pytest
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.thresholds import Held
from flowtrust.confidence.folders import save_calibrator
from flowtrust.confidence.scope import FORMS, Scope
from flowtrust.confidence.settings import resolve
from verifier import revision_of

# Before any test imports Gradio or its client.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"


@pytest.fixture(scope="session")
def calibrator(tiny, tmp_path_factory):
    """The portable one, with a checker for the tiny verifier that accepts from a risk of 20%."""
    loaded, recipe = resolve(
        model=tiny["model"], reranker=tiny["reranker"], verifier=tiny["verifier"]
    )
    rows = [(0.99, True), (0.6, True), (0.6, False)] * 8 + [(0.1, False)] * 28
    held = tuple(Held("long", *row, at, row[0] > 0.5, "made up") for at, row in enumerate(rows))
    scope = Scope(dict.fromkeys(FORMS, 100), {}, {}, ("English",), None)
    checker = Checker(recipe, revision_of(tiny["verifier"]), (1, 0), 0.2, scope, held)
    folder = tmp_path_factory.mktemp("demo") / "calibrator"
    save_calibrator(replace(loaded, checker=checker), folder)
    return folder


@pytest.fixture(scope="session")
def options(tiny, calibrator):
    return {name: tiny[name] for name in ("model", "reranker", "verifier")} | {
        "calibrator": calibrator
    }


@pytest.fixture(scope="session")
def address(options):
    """Runs `demo` on the tiny models as a user would, until its page is up."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    line = [Path(sys.executable).with_name("demo"), "--port", str(port)]
    line += [f"--{name}={value}" for name, value in options.items()]
    # In a background job, a child would otherwise inherit a deafness to Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(line, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address, said = f"http://127.0.0.1:{port}", ""
            while address not in said:
                said += (more := server.stderr.readline())
                assert more, said
            yield address
        finally:
            server.send_signal(signal.SIGINT)
            try:
                said += server.communicate(timeout=120)[1]
            finally:
                server.kill()
    assert "Traceback" not in said, said


@pytest.fixture(scope="session")
def word_file():
    """Makes a Word file of (text, style) paragraphs, and of tables given as lists of rows."""

    def make(*blocks):
        document, file = docx.Document(), BytesIO()
        for block in blocks:
            if isinstance(block, tuple):
                document.add_paragraph(*block)
                continue
            for row, texts in zip(document.add_table(len(block), 2).rows, block, strict=True):
                row.cells[0].text, row.cells[1].text = texts
        document.save(file)
        return file.getvalue()

    return make
