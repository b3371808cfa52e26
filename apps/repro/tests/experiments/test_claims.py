"""`repro claims` from end to end, on a tiny reader and a few rows made by rule."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest
from flowtrust import FlowtrustError
from flowtrust.confidence.folders import SHIPPED, folder_name, load_calibrator
from flowtrust.recipe import Recipe
from flowtrust.runs.workers import Workers
from repro.data.claims import Fault, Judged
from repro.experiments import claims
from repro.experiments.claims import choices, rivals
from repro.experiments.claims.measures import f1_of
from repro.study import claims as study
from repro.study.lab import Lab
from repro.study.methods import OURS

NAMES = ["Rollo", "Emma", "Odo", "Gunnor", "Sibyl"]


def rows(name, _):
    for at in range(90 if name in ("ragtruth-qa", "lfqa") else 0):
        town, wrong = at // 2, at % 2
        founder, said = NAMES[town % 5], NAMES[(town + wrong) % 5]
        row = Judged(
            str(at),
            name,
            "test" if town % 3 == 0 else "train",
            f"town {town}",
            "one model",
            "Who?",
            (f"{founder} built town {town}. It has a mill.",),
            f"{said} built it. It has a mill.",
            not wrong,
            (Fault(0, len(said), "conflict"),) * wrong,
        )
        yield replace(row, peers={"peer": {"label": wrong, "score": wrong}})


def test_it_fits_tests_reports_and_ships(tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(study, "load_claims", lambda *given: [*rows(*given)])
    monkeypatch.setattr(choices, "DRAWS", 1)
    monkeypatch.setattr(choices, "ABLATED", {"RAGTruth QA": "ragtruth-qa"})
    monkeypatch.setattr(choices, "SIGNALS", ("form", "wording"))
    lab = Lab(tmp_path, tmp_path, Recipe(tiny["model"], "paper", tiny["reranker"]), Workers("cpu"))
    folder = shutil.copytree(SHIPPED / "portable", tmp_path / "ship" / folder_name(tiny["model"]))
    claims.run(lab, ["ragtruth-qa", "ablation"], tmp_path / "ship")

    [section] = claims.sections(tmp_path / "cpu").values()
    assert section.text == capsys.readouterr().out.strip()
    lines = {line.split("|")[1].strip(): line for line in section.text.splitlines() if "|" in line}
    assert "1.000" in lines["Word overlap"]
    assert "| 15             | 1.000" in section.text.partition("| Contradictions |")[2]
    assert "-0." in lines["Without `wording`"]
    assert "Not measured with this reader: RAGTruth QA, 10 to 20" in section.text
    checker = load_calibrator(folder).checker
    assert (checker.recipe.model, checker.scope.rows) == (tiny["model"], {"long": 60})
    held = len(checker.held_out)
    assert 0 < held < 30
    assert f"fitted on {60 - held} labelled answers, and {held} more are held out" in section.text

    with pytest.raises(FlowtrustError, match="No checker is shipped"):
        claims.run_shipped(lab, ["ragtruth-qa"])
    monkeypatch.setattr(claims, "resolve", lambda model: (load_calibrator(folder), None))
    claims.run_shipped(lab, ["ragtruth-qa"])
    again = capsys.readouterr().out
    assert section.text.split("\n\n")[1] in again  # the overview
    assert "--shipped" in again
    assert "Word overlap, unfitted" in again
    assert "Hidden-state probe" not in again

    claims.run_shipped(lab, ["lfqa"])
    both = capsys.readouterr().out
    assert ("| RAGTruth QA " in both, "| LFQA-Verification " in both) == (True, True)
    claims.run_shipped(lab, ["lfqa"])
    assert capsys.readouterr().out == both

    refitted = replace(checker, held_out=checker.held_out[1:])
    monkeypatch.setattr(claims, "resolve", lambda model: (SimpleNamespace(checker=refitted), None))
    claims.run_shipped(lab, ["lfqa"])
    assert "| RAGTruth QA " not in capsys.readouterr().out


def test_f1_and_its_lead_on_a_case_worked_by_hand():
    answers = pd.DataFrame({"correct": [False, False, True, True], "group": [1, 2, 3, 4]})
    flags = pd.Series([True, False, True, False])
    assert f1_of(answers, flags).value == pytest.approx(0.5)
    assert f1_of(answers, flags, ~answers.correct).value == pytest.approx(-0.5)


def test_no_baseline_is_credited_with_the_checkers_own_scores_for_refusals():
    scores = [0.1, 0.6, 0.4, 0.9]
    answers = pd.DataFrame({"correct": [False, False, True, True], "group": [1, 2, 3, 4]})
    answers = answers.assign(level="answer", **{OURS: scores, "Word overlap, unfitted": scores})
    _, table = rivals.baselines({"lfqa": answers, "refusals": answers})
    assert [line.split("|")[1].strip() for line in table.splitlines()[2:]] == ["LFQA-Verification"]
