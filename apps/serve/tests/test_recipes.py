"""The manual's calls to the service, with real models and `transformers serve` as the upstream."""

import os
import re
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import openai
import pytest

pytestmark = pytest.mark.real

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DOCS = Path(__file__).parents[3] / "docs"
RECIPES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in sorted(DOCS.glob("*.md"))
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)
    )
    if ":8000" in code
]


@pytest.fixture(scope="module")
def server(launched, eventually):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    line = [Path(sys.executable).with_name("transformers"), "serve", SMALL, "--dtype", "float32"]
    line += ["--device", "cpu", "--host", "127.0.0.1", "--port", str(port)]
    variables = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    direct = f"http://127.0.0.1:{port}"

    def answers():
        assert writer.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(f"{direct}/health", trust_env=False).is_success

    with subprocess.Popen(line, env=variables) as writer:
        try:
            with launched("--model", SMALL, "--upstream", direct) as own:
                own.until("Ready")
                eventually(answers, 300)
                own.direct = direct
                yield own
        finally:
            writer.kill()


@pytest.mark.parametrize("code", RECIPES)
def test_a_recipe_runs(server, code, capsys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    names = {"__name__": "__main__"}
    exec(code.replace("http://127.0.0.1:8000", server.url), names)
    if "client" in names:
        names["client"].close()
    assert "supported" in capsys.readouterr().out


def test_the_upstreams_words_are_the_same_through_the_proxy_and_are_checked(server):
    text = "The Vell dam was finished in 1962.\n\nWhen was the Vell dam finished?"
    chat = {"model": SMALL, "messages": [{"role": "user", "content": text}], "temperature": 0}
    chat["max_tokens"] = 24
    with openai.OpenAI(base_url=f"{server.direct}/v1", api_key="none") as client:
        written = client.chat.completions.create(**chat).choices[0].message.content
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="none") as client:
        whole = client.chat.completions.create(**chat)
        chunks = [*client.chat.completions.create(**chat, stream=True)]
    streamed = "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)
    assert whole.choices[0].message.content == streamed == written
    verdict = [chunk.flowtrust for chunk in chunks if hasattr(chunk, "flowtrust")][-1]
    assert verdict["confidence"] == pytest.approx(whole.flowtrust["confidence"], abs=5e-3)
    assert "1962" in verdict["evidence"][0]["text"]
