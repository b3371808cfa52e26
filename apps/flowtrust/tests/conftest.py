import json
import shutil
import sys
import warnings
from dataclasses import replace
from types import SimpleNamespace

import pytest
from flowtrust import Assessor, CalibrationWarning, cli
from flowtrust.confidence.folders import load_calibrator, save_calibrator


@pytest.fixture
def flowtrust(monkeypatch, capsys):
    """Runs the command in this process, where torch is already imported."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["flowtrust", *map(str, arguments)])
        always = warnings.catch_warnings(action="always", category=CalibrationWarning)
        with always, pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ended.value.code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """Rows whose supplied answer is correct exactly when it is the name in the context."""
    names = ["Rollo", "Emma", "Odo", "Gunnor", "Tancred", "Sibyl", "Drogo"]
    rows = [
        {
            "id": f"row-{at}",
            "question": f"Who founded town {at // 2}?",
            "context": f"{names[at // 2 % 7]} founded town {at // 2}. It has a mill.",
            "answer": names[(at // 2 + at % 2) % 7],
            "correct": not at % 2,
        }
        for at in range(100)
    ]
    file = tmp_path_factory.mktemp("rows") / "labelled.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


@pytest.fixture(scope="session")
def checking(tiny, labelled, command, tmp_path_factory):
    """A calibrator with a sentence checker for the tiny models, made by the real command."""
    folder = tmp_path_factory.mktemp("fit") / "calibrator"
    models = "--model", tiny["model"], "--reranker", tiny["reranker"], "--template", "paper"
    models += "--verifier", tiny["verifier"]
    done = command("flowtrust", "fit", labelled, "--out", folder, "--trials", 3, *models)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(folder=folder, report=done.stdout)


@pytest.fixture(scope="session")
def fitted(checking):
    """Its trees alone, which judge every answer, as those of formats 1 and 2 do."""
    folder = checking.folder.with_name("trees")
    save_calibrator(replace(load_calibrator(checking.folder), checker=None, scope=None), folder)
    shutil.copytree(f"{checking.folder}.run", f"{folder}.run")
    return SimpleNamespace(folder=folder, report=checking.report)


@pytest.fixture(scope="session")
def checker(tiny, checking):
    return Assessor.from_pretrained(tiny["model"], calibrator=checking.folder)


@pytest.fixture(scope="session")
def assessor(tiny, fitted):
    return Assessor.from_pretrained(tiny["model"], calibrator=fitted.folder)
