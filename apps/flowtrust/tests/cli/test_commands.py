"""`ask`, `score` and `fit` as a user runs them."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from flowtrust.tracing.stopping import Stop

CONTEXT = "Gunnor founded town 3. It has a mill."


def write(path, *rows):
    path.write_text(
        "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows)
    )
    return path


@pytest.fixture
def ask(flowtrust, fitted):
    return lambda *more: flowtrust(
        "ask", "--calibrator", fitted.folder, "--question", "Who?", *more
    )


def test_help_needs_no_torch():
    code = "import sys, flowtrust.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_ask_prints_the_answer_confidence_and_marked_context(ask, monkeypatch):
    context = "[bold]Gunnor[/bold] :smile: \x1b[2Jfounded it."
    monkeypatch.setattr(Stop, "text", lambda *_: "[red]Gunnor")
    done = ask("--context", context)
    assert done.status == 0
    assert re.match(r"Answer +\[red\]Gunnor\nConfidence +\d+%\n", done.out)
    assert "\x1b" not in done.out
    marked = done.out.splitlines()[-1]
    assert len(marked) > len(context)
    assert re.sub(r"[\[\]]", "", marked) == re.sub(r"[\[\]]", "", context.replace("\x1b", " "))


def test_ask_reads_passages_from_files_and_gives_json(ask, tmp_path):
    (tmp_path / "one.txt").write_bytes(b"\xef\xbb\xbf" + "Café au lait.".encode())
    verdict = json.loads(
        ask("--context", f"@{tmp_path}/one.txt", "--context", CONTEXT, "--json").out
    )
    for span in verdict["evidence"]:
        assert (
            span["text"] == ["Café au lait.", CONTEXT][span["passage"]][span["start"] : span["end"]]
        )
    assert {"answer", "confidence", "calibrated", "evidence", "features"} <= set(verdict)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--context", " "], "'context' is empty"),
        (["--context", "@missing.txt"], "Can't read the context file missing.txt"),
        (["--context", "C", "--template", "haiku"], "no template 'haiku'"),
        (["--context", "C", "--dtype", "int4"], "no dtype 'int4'"),
        (["--context", "C", "--method", "quick"], "Unknown method 'quick'"),
        (["--context", "C", "--device", "abacus"], "device 'abacus'"),
        (["--context", "C", "--max-risk", "10"], "between 0 and 1"),
        (["--context", "C", "--model", "./no/such/folder"], "Can't load the model"),
        (["--context", "C", "--calibrator", "nowhere"], "no calibrator in nowhere"),
    ],
)
def test_a_fault_is_one_sentence(ask, arguments, message):
    done = ask(*arguments)
    assert (done.status, done.out) == (1, "")
    assert message in done.err.splitlines()[-1]


def test_an_unsupported_or_mismatched_model_is_named(ask, tiny):
    assert (
        "'bert' model, which cannot be traced"
        in ask("--context", "C", "--model", tiny["reranker"]).err
    )
    assert "this model has another shape" in ask("--context", "C", "--model", tiny["deeper"]).err


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("flowtrust.json", '{"format": 99}', "has format 99"),
        ("flowtrust.json", "{", "is damaged"),
        ("trees.safetensors", "", "is damaged"),
    ],
)
def test_a_newer_or_damaged_calibrator_is_refused(ask, fitted, tmp_path, file, content, message):
    copy = shutil.copytree(fitted.folder, tmp_path / "copy")
    (copy / file).write_text(content)
    assert message in ask("--context", "C", "--calibrator", copy).err


def test_score_gives_a_line_for_each_row_and_goes_on_after_bad_ones(flowtrust, fitted, tmp_path):
    good = {"question": "Who?", "context": CONTEXT}
    file = write(
        tmp_path / "rows.jsonl",
        good | {"id": "007", "answer": "Gunnor", "answers": ["gunnor"]},
        "{not json",
        good | {"question": ""},
        good | {"context": "ø" * 1000},
        good | {"question": "ø" * 200},
        good | {"answer": "Odo\u2028", "answers": []},
        good,
    )
    done = flowtrust("score", file, "--calibrator", fitted.folder, "--max-risk", 0.6)
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert done.status == 1
    assert [line["id"] for line in lines] == ["007", 2, 3, 4, 5, 6, 7]
    assert [set(line) == {"id", "error"} for line in lines] == [0, 1, 1, 1, 1, 0, 0]
    assert [line.get("correct") for line in lines] == [True, None, None, None, None, False, None]
    assert lines[0]["decision"] in ("accept", "abstain")


def test_score_writes_a_file_and_never_its_input(flowtrust, fitted, tmp_path):
    file = write(tmp_path / "rows.jsonl", {"question": "Who?", "context": CONTEXT})
    before, out = file.read_text(), tmp_path / "out.jsonl"
    score = "score", file, "--calibrator", fitted.folder, "--out"
    assert "is the input file" in flowtrust(*score, file).err
    assert file.read_text() == before
    assert flowtrust(*score, out).status == 0
    written = out.read_text()
    assert json.loads(written)["id"] == 1
    assert flowtrust(*score, out, "--device", "abacus").status == 1
    assert out.read_text() == written
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "rows.jsonl"]


def test_fit_reports_held_out_rows_and_saves_no_pickle(fitted, tiny):
    assert "200 rows: 100 correct, 100 wrong" in fitted.report
    assert "On 40 held-out rows" in fitted.report
    assert float(re.search(r"AUROC +([\d.]+)", fitted.report)[1]) > 0.9
    files = [path for path in fitted.folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors"}
    manifest = json.loads((fitted.folder / "flowtrust.json").read_text())
    assert manifest["format"] == 4
    assert (manifest["recipe"]["model"], manifest["recipe"]["template"]) == (tiny["model"], "paper")


def test_fit_reuses_extracted_rows_unless_a_setting_changed(
    monkeypatch, flowtrust, fitted, tmp_path
):
    shutil.copytree(f"{fitted.folder}.run", tmp_path / "again.run")
    # No model can load on this device, so success shows that none was needed.
    fit = (
        "fit",
        fitted.rows,
        "--out",
        tmp_path / "again",
        "--calibrator",
        fitted.folder,
        "--device",
        "abacus",
    )
    monkeypatch.setattr("flowtrust.cli.fit_checker._TO_TUNE", 1000)  # tuning loads the verifier
    assert flowtrust(*fit, "--features", "paper", "--trials", 1).status == 0
    assert len(json.loads((tmp_path / "again/flowtrust.json").read_text())["features"]) == 12
    assert "device 'abacus'" in flowtrust(*fit, "--budget", 9).err


@pytest.mark.parametrize("wrong", [0, 1])
def test_fit_with_too_few_of_a_label_gives_the_counts(flowtrust, tmp_path, wrong):
    rows = [{"answer": "A", "context": f"C{n}", "correct": n >= wrong} for n in range(30)]
    done = flowtrust("fit", write(tmp_path / "rows.jsonl", *rows), "--out", tmp_path / "out")
    assert (
        f"8 correct and 8 wrong answers, but these rows have {30 - wrong} correct and {wrong} wrong"
        in done.err
    )


def test_fit_refuses_labels_with_no_answer(flowtrust, tmp_path):
    row = json.dumps({"question": "Who?", "context": "Odo.", "correct": True})
    (tmp_path / "rows.jsonl").write_text(f"{row}\n" * 3)
    done = flowtrust("fit", tmp_path / "rows.jsonl", "--out", tmp_path / "out")
    assert done.err.count("has the label 'correct', but no 'answer'") == 3


def test_no_route_leads_an_output_onto_its_input(flowtrust, fitted, tmp_path, monkeypatch):
    file = write(tmp_path / "calibrator.json", {"question": "Who?", "context": CONTEXT})
    before = file.read_text()
    (tmp_path / "link.csv").symlink_to(file)
    (tmp_path / "out.csv.partial").hardlink_to(file)
    monkeypatch.chdir(tmp_path)
    with file.open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        for arguments in (
            ["score", file, "--out", "link.csv"],
            ["score", file, "--out", "out.csv"],
            ["score", "-", "--out", file],
            ["fit", file, "--out", "."],
            ["ask", "--question", "Who?", "--context", f"@{file}", "--html", file],
        ):
            assert "is the input file" in flowtrust(*arguments, "--calibrator", fitted.folder).err
    assert file.read_text() == before


def test_score_writes_the_format_of_the_name_and_through_a_link(flowtrust, fitted, tmp_path):
    file = write(tmp_path / "rows.jsonl", {"id": "=1", "question": "Who?", "context": CONTEXT})
    (tmp_path / "link.csv").symlink_to(tmp_path / "real.csv")
    score = "score", file, "--calibrator", fitted.folder, "--out"
    assert flowtrust(*score, tmp_path / "link.csv").status == 0
    assert (tmp_path / "real.csv").read_text().splitlines()[1].startswith("'=1,")
    assert json.loads(flowtrust(*score, "-").out)["id"] == "=1"
    assert "there is no folder" in flowtrust(*score, tmp_path / "missing/out.csv").err


def test_a_named_pipe_is_written_to_and_not_replaced(flowtrust, fitted, tmp_path):
    file = write(tmp_path / "rows.jsonl", {"question": "Who?", "context": CONTEXT})
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert flowtrust("score", file, "--calibrator", fitted.folder, "--out", pipe).status == 0
        assert json.load(reader)["id"] == 1
    assert pipe.is_fifo()
