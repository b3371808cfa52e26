"""The manual's commands run, on tiny models, and its tables agree with the code."""

import json
import re
import shlex
from dataclasses import fields
from pathlib import Path

import pytest
from flow_attrib import FAMILIES
from flowtrust import Verdict, limits
from flowtrust.files.reading import read_examples
from flowtrust.labelling.server import Server

DOCS = Path(__file__).parents[3] / "docs"
PAGES = ["../README", *sorted(file.stem for file in DOCS.glob("*.md"))]
COMMAND = r"^(?:uv run )?flowtrust (?!--)(.*?)(?: +#.*)?$"


def page(name):
    return (DOCS / f"{name}.md").read_text("utf-8")


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", page("formats"), re.M | re.S)[1]


def commands(name):
    return [*map(shlex.split, re.findall(COMMAND, page(name).replace("\\\n", ""), re.M))]


@pytest.mark.parametrize("name", [name for name in PAGES if commands(name)])
def test_a_pages_commands_run(flowtrust, tiny, labelled, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Server, "serve_forever", lambda _: None)  # `label` would wait for a person
    rows = labelled.read_text().splitlines(keepends=True)[:24]
    Path("labelled.jsonl").write_text("".join(rows))
    Path("labels.jsonl").write_text("".join(rows))
    Path("rows.jsonl").write_text(block("jsonl"))
    Path("export.csv").write_text(block("csv").replace("question,context", "prompt,documents"))
    Path("passage.txt").write_text(json.loads(rows[0])["context"])
    small = [
        word for role in ("model", "reranker", "verifier") for word in (f"--{role}", tiny[role])
    ]
    if name == "proof":  # as the service logs them
        verdicts = flowtrust("score", "labelled.jsonl", "--brief", *small).out.splitlines()
        unlabelled = ({**json.loads(row), "correct": None} for row in rows)
        log = (
            row | {"verdict": json.loads(x)} for row, x in zip(unlabelled, verdicts, strict=True)
        )
        Path("log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in log))
    extra = {
        "score": [*small, "--judge", "match"],
        "fit": [*small, "--trials", 1],
        "eval": [*small, "--max-out-of-scope", 1],  # as every row is, with the tiny models
        "download": [*small, "--verifier-only"],
        "label": [],
    }
    for line in commands(name):
        done = flowtrust(*line, *extra.get(line[0], small))
        assert done.status == 0, done.err


def test_the_two_sample_files_hold_the_same_rows(tmp_path):
    for language in "jsonl", "csv":
        (tmp_path / f"a.{language}").write_text(block(language))
    assert list(read_examples(tmp_path / "a.jsonl")) == list(read_examples(tmp_path / "a.csv"))


def test_every_limit_family_and_field_is_stated():
    for name, limit in vars(limits).items():
        if name.startswith("MAX_"):
            assert (f"{limit >> 20} MiB" if "BYTES" in name else f" {limit:,} ") in page("formats")
    assert all(family.name in page("models") for family in FAMILIES.values())
    assert all(f"`{field.name}`" in page("using") for field in fields(Verdict))
