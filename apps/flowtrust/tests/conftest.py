import io
import json
import sys
import warnings
from contextlib import redirect_stdout
from types import SimpleNamespace

import pytest
from flowtrust import Assessor, CalibrationWarning, cli
from flowtrust.tracing.stopping import Stop

NAMES = ["Rollo", "Emma", "Odo", "Gunnor", "Tancred", "Sibyl", "Drogo"]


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


def output_of(*arguments):
    """What a command prints, for the fixtures that outlive `capsys`."""
    quiet = warnings.catch_warnings(action="ignore", category=CalibrationWarning)
    with quiet, redirect_stdout(io.StringIO()) as out:
        assert not cli.app([*map(str, arguments)], standalone_mode=False)
    return out.getvalue()


def written(folder, rows):
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / "rows.jsonl"


@pytest.fixture(scope="session")
def with_gold(tmp_path_factory):
    """Makes rows with no answer. Every other context is about the town, and so has a gold one.

    A random model is never right, so its own answer is taken as that.
    """

    def file(count, *flags):
        folder, rows = tmp_path_factory.mktemp("rows"), []
        for at in range(count):
            town, name = at // 2, NAMES[at // 2 % 7]
            context = f"{name} sold {at} maps." if at % 2 else f"{name} founded town {town}."
            rows.append(
                {"question": f"Who founded town {town}?", "context": context, "answers": []}
            )
        asked = written(folder, [row | {"answers": None} for row in rows[::2]])
        output_of("score", asked, "--brief", "--out", folder / "out.json", *flags)
        verdicts = json.loads((folder / "out.json").read_text())
        for row, verdict in zip(rows[::2], verdicts, strict=True):
            row["answers"] = [verdict["answer"] or "nothing"]
        return written(folder, rows)

    return file


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """Rows whose supplied answer is correct exactly when it is the name in the context."""
    rows = [
        {
            "id": f"row-{at}",
            "question": f"Who founded town {at // 2}?",
            "context": f"{NAMES[at // 2 % 7]} founded town {at // 2}. It has a mill.",
            "answer": NAMES[(at // 2 + at % 2) % 7],
            "correct": not at % 2,
        }
        for at in range(100)
    ]
    return written(tmp_path_factory.mktemp("rows"), rows)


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
def fitted(tiny, labelled, with_gold, tmp_path_factory):
    """A calibrator for both kinds of answer, with the file that it was fitted on."""
    models = "--model", tiny["model"], "--reranker", tiny["reranker"], "--template", "paper"
    folder = tmp_path_factory.mktemp("fit") / "calibrator"
    rows = folder.with_name("both.jsonl")
    rows.write_text(with_gold(100, *models).read_text() + labelled.read_text())
    quick = "--verifier", tiny["verifier"], "--trials", 3, "--judge", "match"
    report = output_of("fit", rows, "--out", folder, *models, *quick)
    return SimpleNamespace(folder=folder, rows=rows, report=report)


@pytest.fixture
def short_answers(monkeypatch):
    """A random model never ends its answer, and one that is cut off is never accepted."""
    monkeypatch.setattr(Stop, "__call__", lambda _, tokens: 2 if len(tokens) > 2 else None)


@pytest.fixture(scope="session")
def checker(tiny, checking):
    return Assessor.from_pretrained(tiny["model"], calibrator=checking.folder)


@pytest.fixture(scope="session")
def assessor(tiny, fitted):
    return Assessor.from_pretrained(tiny["model"], calibrator=fitted.folder)
