"""Each row gets a verdict or an error, and every error says what kind it is."""

import json
import os
import pickle
import re
from pathlib import Path

import pytest
import torch
from flow_attrib import Tracer, UnsupportedModelError
from flowtrust import Assessor, Example, FlowtrustError, Verdict, errors
from flowtrust.errors import as_flowtrust_error
from transformers import AutoModelForSequenceClassification, AutoTokenizer

GOOD = {"question": "Who?", "context": "Gunnor founded it."}


def test_each_row_gets_a_verdict_or_an_error_with_its_kind_and_id(assessor):
    changes = [{}, {"question": " "}, {"context": "ø" * 1000}, {"context": ["a"] * 10_001}, {}]
    rows = [GOOD | change | {"id": at} for at, change in enumerate(changes)]
    first, *bad, last = assessor.assess_each(rows)
    assert first.answer == last.answer
    assert [(one.id, one.kind) for one in bad] == [
        (1, "bad_input"),
        (2, "too_large"),
        (3, "too_large"),
    ]


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (MemoryError(), "too_large"),
        (torch.OutOfMemoryError("CUDA out of memory"), "too_large"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "too_large"),
        (UnsupportedModelError("It overflows."), "model"),
        (IndexError("index out of range in self"), "model"),
    ],
)
def test_a_row_that_fails_in_the_model_fails_alone(assessor, monkeypatch, fault, kind):
    def generate(tracer, requests, *others):
        if any(len(request.prompt) > 300 for request in requests):
            raise fault
        return stock(tracer, requests, *others)

    stock, long = Tracer.generate, GOOD | {"context": "ø" * 200}
    monkeypatch.setattr(Tracer, "generate", generate)
    before, failed, after = assessor.assess_each([GOOD, long, GOOD])
    assert "<svg" in before.to_html()
    assert isinstance(after, Verdict)
    assert (failed.kind, failed.__traceback__) == (kind, None)
    with pytest.raises(type(fault)) as raised:
        assessor.assess(**long)
    assert isinstance(raised.value, FlowtrustError)


def test_what_the_constructors_raise_has_a_kind_and_keeps_its_class(tiny, fitted):
    def raised(call, *arguments, **options):
        with pytest.raises(FlowtrustError) as caught:
            call(*arguments, **options)
        return caught.value

    load = Assessor.from_pretrained
    assert raised(load, "./no/such/folder").kind == "model"
    assert raised(load, tiny["model"], calibrator="nowhere").kind == "calibrator"
    assert raised(load, tiny["model"], template="haiku").kind == "bad_input"
    assert isinstance(raised(load, tiny["model"], colour="red"), TypeError)
    encoder = AutoModelForSequenceClassification.from_pretrained(tiny["reranker"])
    refusal = raised(Assessor, encoder, AutoTokenizer.from_pretrained(tiny["reranker"]))
    assert (refusal.kind, isinstance(refusal, UnsupportedModelError)) == ("model", True)
    assert (
        raised(load(tiny["deeper"], calibrator=fitted.folder).assess, **GOOD).kind == "calibrator"
    )


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(28, "Full"),
        KeyError("k"),
        UnicodeDecodeError("utf-8", b"", 0, 1, "no"),
    ],
)
def test_an_error_crosses_to_another_process_whole(error):
    sent = as_flowtrust_error(error, "model", "A sentence.").about("row 7")
    got = pickle.loads(pickle.dumps(sent))
    assert isinstance(got, type(error))
    assert isinstance(got, FlowtrustError)
    assert (str(got), got.kind, got.id) == ("A sentence.", sent.kind, "row 7")


def test_only_the_commands_speak_of_flags(flowtrust, tmp_path):
    for file in Path(errors.__file__).parent.rglob("*.py"):
        assert "cli" in file.parts or not re.search(r"[ \"]--[a-z]", file.read_text("utf-8")), file
    (tmp_path / "a.csv").write_text("prompt,context\nQ,C\n")
    assert "--column FIELD=COLUMN" in flowtrust("score", tmp_path / "a.csv").err


def test_a_record_becomes_a_verdict_without_torch(command, assessor, fitted, tmp_path):
    [record] = assessor._extractor.extract([Example.from_row(GOOD)])
    (tmp_path / "record").write_bytes(pickle.dumps(record))
    code = """
import pickle, sys
from flowtrust.confidence.trees.deciding import verdict_of
from flowtrust.confidence.settings import resolve
with open(sys.argv[2], "rb") as file:
    print(verdict_of(resolve(sys.argv[1])[0], pickle.load(file)).confidence)
assert "torch" not in sys.modules
"""
    done = command("python", "-c", code, fitted.folder, tmp_path / "record")
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == pytest.approx(assessor.assess(**GOOD).confidence, abs=0.01)


def test_a_row_too_large_for_memory_is_refused_before_the_model_runs(assessor, monkeypatch):
    monkeypatch.setattr("flowtrust.generated.recording.free_memory", lambda: 1000)
    monkeypatch.setattr(Tracer, "generate", None)
    with pytest.raises(MemoryError, match=r"tokens need about .* GB.*fewer or shorter") as raised:
        assessor.assess(**GOOD)
    assert raised.value.kind == "too_large"


def test_scoring_loads_no_library_that_only_fitting_needs(command, tiny, fitted):
    code = """
import sys
from flowtrust import Assessor
assessor = Assessor.from_pretrained(sys.argv[1], calibrator=sys.argv[2])
for answer in (None, "Odo"):
    assessor.assess("Who?", "Odo did.", answer, max_risk=0.3).to_html()
print([name for name in ("xgboost", "optuna", "matplotlib") if name in sys.modules])
"""
    done = command("python", "-c", code, tiny["model"], fitted.folder)
    assert done.stdout == "[]\n", done.stderr


CHECK_EVERY_WAY = """
import contextlib, sys
from flowtrust import Assessor, cli

verifier, rows, out = sys.argv[1:]
assessor = Assessor.from_pretrained(verifier=verifier).load(generator=False)
assessor.assess("Who?", "Odo did.", "Odo", max_risk=0.3).feedback()
assessor.assess("Who?", "Odo did.", "Emma", brief=True).to_html()
with assessor.stream("Who?", "Odo did.") as stream:
    stream.feed("Odo did. Emma")
    stream.finish()
ask = "ask", "--context", "Odo did.", "--answer", "Odo"
for line in ask, ("score", rows, "--out", out), ("eval", rows):
    assert not cli.app([*line, "--verifier", verifier], standalone_mode=False)
print([name for name in ("numba", "xgboost", "transformers") if name in sys.modules])
"""


def test_a_check_by_the_verifier_imports_nothing_of_the_generators(command, tiny, tmp_path):
    (rows := tmp_path / "rows.jsonl").write_text(json.dumps(GOOD | {"answer": "Gunnor"}))
    no_models = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    arguments = tiny["verifier"], rows, tmp_path / "out.csv"
    done = command("python", "-c", CHECK_EVERY_WAY, *arguments, env=no_models)
    assert done.stdout.splitlines()[-1:] == ["[]"], done.stderr
