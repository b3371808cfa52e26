"""Every Python example in the docs runs."""

import re
from pathlib import Path

import pytest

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
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_and_prints(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(code, {"__name__": "__main__"})
    assert capsys.readouterr().out
