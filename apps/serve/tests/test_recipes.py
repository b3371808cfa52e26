"""The manual's calls to the service, with the shipped verifier and a real small upstream."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.real

DOCS = Path(__file__).parents[3] / "docs"
RECIPES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in sorted(DOCS.glob("*.md"))
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)
    )
    if ":8000" in code
]


@pytest.mark.parametrize("code", RECIPES)
def test_a_recipe_runs(serve, shipped, writer, code, capsys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    names, server = {"__name__": "__main__"}, serve(writer.url, engine=shipped)
    exec(code.replace("http://127.0.0.1:8000", server.url), names)
    if "client" in names:
        names["client"].close()
    assert re.search(r"\bsupported", capsys.readouterr().out)
