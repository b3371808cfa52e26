"""`repro claims` from end to end, on a tiny reader and a few rows made by rule."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from flowtrust import FlowtrustError
from flowtrust.confidence.folders import SHIPPED, folder_name, load_calibrator
from flowtrust.recipe import Recipe
from flowtrust.research import statements_of
from flowtrust.runs.workers import Workers
from repro.baselines.sentences import fit_baseline
from repro.data.claims import Fault, Judged
from repro.experiments import claims
from repro.experiments.claims import choices, rivals
from repro.experiments.claims.measures import f1_of
from repro.study import claims as study
from repro.study.lab import Lab
from repro.study.methods import OURS
from scipy.special import expit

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


@pytest.fixture
def lab(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(study, "load_claims", lambda *given: [*rows(*given)])
    return Lab(tmp_path, tmp_path, Recipe(tiny["model"], "paper", tiny["reranker"]), Workers("cpu"))


def test_it_fits_tests_reports_and_ships(lab, tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(choices, "DRAWS", 1)
    monkeypatch.setattr(choices, "ABLATED", {"RAGTruth QA": "ragtruth-qa"})
    monkeypatch.setattr(choices, "SIGNALS", ("form", "wording"))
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
    shipped = {tiny["model"]: checker, "portable": load_calibrator(SHIPPED / "portable").checker}

    def tested(name):
        claims.run_shipped(lab, [name])
        return capsys.readouterr().out.strip()

    monkeypatch.setattr(claims, "resolve", lambda model: [SimpleNamespace(checker=shipped[model])])
    assert tested("ragtruth-qa") == section.text  # the fitted baselines and the ablation are kept
    both = tested("lfqa")
    assert ("| RAGTruth QA " in both, "| LFQA-Verification " in both) == (True, True)
    [table] = claims.tables(tmp_path / "cpu")
    assert table["Hidden-state probe"].notna().all()
    assert "The portable checker is fitted with" in both
    assert tested("lfqa") == both

    shipped["portable"] = replace(shipped["portable"], held_out=shipped["portable"].held_out[1:])
    tested("lfqa")
    assert {*claims.tables(tmp_path / "cpu")[0].dataset} == {"lfqa"}
    assert "is at most a half" in tested("ragtruth-qa")

    shipped[tiny["model"]] = replace(checker, held_out=checker.held_out[1:])
    anew = tested("ragtruth-qa")
    assert all(words in anew for words in ("--shipped", "Word overlap, unfitted"))
    assert not any(words in anew for words in ("| LFQA-Verification ", "probe", "Without"))


def test_a_stored_baseline_gives_odds_that_fit_the_rows_it_learned_from(lab):
    lessons, _ = study.lessons(lab)
    baseline, _ = fit_baseline("Word overlap", lessons)
    taught = [one for lesson in lessons for one in statements_of(lesson, 0)]
    found = expit([baseline.odds([one.signals]) for one in taught])
    supported, weights = zip(*((not one.unsupported, one.weight) for one in taught), strict=True)
    overlaps = np.array([one.signals.features["wording_in_context_mean"] for one in taught])
    assert list(found > 0.5) == list(overlaps == 1)
    # A logistic regression's mean probability is the share of its rows that are true.
    assert np.average(found - supported, weights=weights) == pytest.approx(0, abs=1e-3)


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
