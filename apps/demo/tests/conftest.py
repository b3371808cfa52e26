import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

# Before any test imports Gradio or its client.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"


@pytest.fixture(scope="session")
def address():
    """Runs `demo` with its default models as a user would, until its page is up."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    line = [Path(sys.executable).with_name("demo"), "--port", str(port)]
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
