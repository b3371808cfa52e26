"""The running server, through `gradio_client`."""

import re
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from flowtrust import Verdict
from gradio_client import Client
from gradio_client.exceptions import AppError

# In the browser's session, so that one server serves both.
pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def client(address):
    with closing(Client(address, analytics_enabled=False, verbose=False)) as client:
        yield client


def test_the_recipe_in_the_docs(address, capsys):
    page = (Path(__file__).parents[3] / "docs" / "demo.md").read_text("utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)
    [code] = [block for block in blocks if "gradio_client" in block]
    assert "http://127.0.0.1:7860" in code
    exec(code.replace("http://127.0.0.1:7860", address), names := {})
    assert names["verdict"].keys() == Verdict("", 0, True, (), {}).to_dict().keys()
    assert not names["client"].analytics_enabled
    assert re.fullmatch(r"\S+ (accept|abstain)\n", capsys.readouterr().out)


def test_it_is_private_by_default(address, client):
    port = urlsplit(address).port
    [server] = [child for child in psutil.Process().children() if str(port) in child.cmdline()]
    sockets = server.net_connections()
    assert [tuple(one.laddr) for one in sockets if one.status == "LISTEN"] == [("127.0.0.1", port)]
    assert client.config["analytics_enabled"] is False
    assert [*client.view_api(return_format="dict")["named_endpoints"]] == ["/assess"]


def test_calls_made_at_once_each_get_their_own_result(client):
    rows = [("Who?", [f"{name} founded Normandy."], name) for name in ("Rollo", "Emma")]
    jobs = [client.submit(*row, api_name="/assess") for row in rows]
    for row, verdict in zip(rows, [job.result() for job in jobs], strict=True):
        assert verdict["answer"] == row[2]
        alone = client.predict(*row, api_name="/assess")
        assert verdict["features"] == pytest.approx(alone["features"], abs=1e-3)


@pytest.mark.parametrize(
    ("row", "sentence"),
    [
        (("", ["Rollo."]), "'question' is empty"),
        (("Who?", [7]), "must be text"),
        (("Who?", ["a" * 40_001]), "40,001 characters, but the demo takes at most 40,000"),
        (("Who?", ["鱻" * 5000]), "the model's window is 1024"),
        (("Who?", ["Rollo."], None, 30), "between 0 and 1; got 30"),
    ],
)
def test_bad_input_is_a_sentence(client, row, sentence):
    with pytest.raises(AppError, match=sentence):
        client.predict(*row, api_name="/assess")


def test_a_port_in_use_is_a_sentence(address, command):
    port = urlsplit(address).port
    done = command("demo", "--port", port, timeout=120)
    assert done.returncode == 1
    assert done.stderr.endswith(f"port {port}; choose another --port or --host.\n")
    assert "Traceback" not in done.stderr
