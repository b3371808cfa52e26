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

DOCS = Path(__file__).parents[3] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text("utf-8")


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", page("formats"), re.M | re.S)[1]


@pytest.mark.parametrize("name", ["using", "confidence", "fitting", "formats", "evaluating"])
def test_a_pages_commands_run(flowtrust, tiny, labelled, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    rows = labelled.read_text().splitlines(keepends=True)
    Path("labelled.jsonl").write_text("".join(rows[:24]))
    Path("rows.jsonl").write_text(block("jsonl"))
    Path("export.csv").write_text(block("csv").replace("question,context", "prompt,documents"))
    Path("passage.txt").write_text(json.loads(rows[0])["context"])
    small = "--model", tiny["model"], "--reranker", tiny["reranker"]
    extra = {"ask": [], "score": ["--judge", "match"], "fit": ["--trials", 1]}
    extra["eval"] = ["--max-out-of-scope", 1]  # as every row is, with the tiny models
    lines = re.findall(r"^flowtrust (.*)", page(name).replace("\\\n", ""), re.M)
    assert lines
    for line in map(shlex.split, lines):
        done = flowtrust(*line, *small, *extra[line[0]])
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
