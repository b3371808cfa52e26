"""Every Python example in the docs runs, and every command there is one that exists."""

import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from huggingface_hub import constants
from typer.main import get_command

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("[ap]*/*/README.md")]
EXAMPLES = [
    pytest.param(
        code,
        id=str(page.relative_to(ROOT)),
        marks=[pytest.mark.real] if "from_pretrained" in code else [],
    )
    for page in sorted(PAGES)
    for code in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    if "127.0.0.1" not in code  # it needs a server, so that app's tests run it
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_and_prints(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")  # outranks its other switches
    monkeypatch.setenv("LLAMA_INDEX_CACHE_DIR", constants.HF_HUB_CACHE)  # no second copies
    if "import pytest" in code:
        Path("test_recipe.py").write_text(code)
        assert pytest.main(["-q", "-p", "no:cacheprovider", "test_recipe.py"]) == 0
        return
    names = {"__name__": "__main__"}
    exec(code, names)
    assert capsys.readouterr().out
    if "# With a verdict." in code:  # a pipeline, which must have retrieved the fact and used it
        assert "1962" in names["verdict"].answer
        assert names["verdict"].evidence[0].passage_id == "dam"


COMMANDS = [
    pytest.param(shlex.split(line, comments=True), id=line[:40])
    for page in sorted(PAGES)
    for block in re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for line in re.findall(
        r"^(?:uv run )?((?:flowtrust-serve|repro|demo)\b.*)", block.replace("\\\n", ""), re.M
    )
]


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_that_takes_hours_or_never_ends_is_at_least_understood(line):
    name, *arguments = line
    command = get_command(import_module(f"{name.replace('-', '_')}.cli").app)
    assert command.main([*arguments, "--help"], standalone_mode=False) == 0
