"""`repro calibrate` from end to end, on a tiny model and rows made by rule."""

import sys
from zlib import crc32

import pytest
from calibrate import tuning
from flowtrust import Assessor, Example
from flowtrust.generated.recording import Recorder
from flowtrust.labels.judgement import Judgement
from repro import cli
from repro.data import Question
from repro.experiments import calibrating
from repro.study import lab


def questions(dataset, _folder):
    for n in range(60 if dataset == "squad" else 20):
        passage = "A long tale. " * 2000 if n == 7 else f"Rollo came in {900 + n}."
        example = Example(f"Who {n}?", (passage,), f"{dataset}:{n}", answers=("a",), group=f"g{n}")
        yield Question(example, dataset, ())


class Arbitrary:
    def judge(self, question, answer, gold):
        return Judgement(*[crc32(question.encode()) % 2 == 0] * 2)


def test_it_fits_skips_bad_rows_and_resumes(tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(lab, "load", lambda *given: [*questions(*given)])
    monkeypatch.setattr(lab.Lab, "judge", Arbitrary())
    monkeypatch.setattr(tuning, "_MAX_ROUNDS", 5)
    monkeypatch.setattr(calibrating, "_TRIALS", 4)
    out = tmp_path / "out"
    line = f"--reranker {tiny['reranker']} calibrate --model {tiny['model']} --questions 100"
    monkeypatch.setattr(sys, "argv", ["repro", *line.split(), f"--out={out}", f"--data={tmp_path}"])

    def run():
        with pytest.raises(SystemExit, match="0"):
            cli.main()
        return capsys.readouterr()

    first = run()
    assert "Reading 100 questions will take about" in first.err
    assert first.err.count("is left out") == 3
    [section] = calibrating.sections(tmp_path / "out.run").values()
    assert "on 97 questions" in section.text
    assert section.text in first.out
    names = Assessor.from_pretrained(None, calibrator=out).describe()
    assert (names["model"], names["verifier"]) == (tiny["model"], "auto")

    monkeypatch.setattr(Recorder, "_records", None)
    assert run().out == first.out
