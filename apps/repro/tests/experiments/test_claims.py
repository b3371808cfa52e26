"""`repro train`, `dev`, `publish` and `tune`, on the tiny verifier and rows made by rule."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from flowtrust import FlowtrustError
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.thresholds import Held
from flowtrust.recipe import Recipe
from flowtrust.runs.workers import Workers
from repro.data import Mark
from repro.data.claims import Fault, Judged
from repro.experiments import claims
from repro.experiments.claims import travelling, tuning
from repro.experiments.claims.measures import f1_of
from repro.reporting import pages
from repro.study.lab import Lab
from repro.training import mix, rows, shipping, train
from repro.training.statements import known_statements, labelled
from verifier import Base, Verifier, revision_of

pytestmark = pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning")

NAMES = ["Rollo", "Emma", "Odo", "Gunnor", "Sibyl"]


def made_up(name, _=None):
    for at in range(800 if name in ("ragtruth-qa", "begin-wow") else 0):
        town, wrong = at // 2, at % 2
        founder, said = NAMES[town % 5], NAMES[(town + wrong) % 5]
        row = Judged(
            str(at),
            name,
            "test" if town % 20 == 0 else "train",
            f"town {town}",
            "one model",
            "Who built it?",
            (f"{founder} built the town of {town} a mill. It has a gate.",),
            f"{said} built the town of {town} a mill. It has a gate.",
            not wrong,
            (Fault(0, len(said), "conflict"),) * wrong,
        )
        yield replace(row, peers={"peer": {"label": wrong, "score": wrong}})


@pytest.fixture
def lab(tmp_path, monkeypatch):
    for module in rows, tuning:
        monkeypatch.setattr(module, "load_claims", lambda *given: [*made_up(*given)])
    return Lab(tmp_path, tmp_path, Recipe(), Workers("cpu"))


def cells(text, first):
    lines = [[x.strip() for x in line.split("|")[1:-1]] for line in text.splitlines()]
    return [line[1:] for line in lines if line[:1] == [first]]


def test_no_group_is_in_two_of_training_development_and_test(lab):
    kinds = rows.training_rows, rows.development_rows, rows.test_rows
    groups = [{row.group for row in kind("ragtruth-qa", lab.data)} for kind in kinds]
    assert all(groups)
    assert sum(map(len, groups)) == len(set().union(*groups))


def test_a_fault_and_its_evidence_become_spans_of_the_pair():
    row = replace([*made_up("ragtruth-qa")][1], evidence={0: (Mark(0, 0, 5),)})
    false, true = map(labelled, known_statements(row))
    assert (false.states, true.states) == (("contradicted",), ("supported", "no_claim"))
    assert "".join(false.pair.claim[a:b] for a, b in false.wrong) == "Emma"
    assert [false.pair.source[a:b] for a, b in false.evidence] == ["Rollo"]


def test_training_goes_on_from_finished_stages_and_draws_no_statement_twice(lab, tiny, monkeypatch):
    stages = tuple({"ragtruth-qa": 12} for _ in mix.STAGES)
    for module in mix, train:
        monkeypatch.setattr(module, "STAGES", stages)
    monkeypatch.setitem(train.BASES, "base", Base.read(Path(tiny["verifier"])))
    first, second = (set(mix.stage_rows(stage, lab.data)) for stage in (0, 1))
    assert (len(first), len(second), first & second) == (12, 12, set())
    early = train.train("base", lab.data, lab.out, "cpu", stages=1)
    revision, last = revision_of(early), train.train("base", lab.data, lab.out, "cpu")
    assert revision_of(early) == revision != revision_of(last)
    monkeypatch.delattr(Verifier, "fit")
    assert train.train("base", lab.data, lab.out, "cpu") == last
    with pytest.raises(FlowtrustError, match="No stage has the set 'novels'"):
        train.train("base", lab.data, lab.out, "cpu", without=("novels",))


def test_a_shipped_checker_is_calibrated_on_development_rows_and_promises_nothing(lab, tiny):
    checker = shipping.checker_for(tiny["verifier"], ["ragtruth-qa"], lab.data, lab.out, "cpu")
    wanted = rows.development_rows("ragtruth-qa", lab.data, shipping.SCALE)
    assert [row.correct for row in checker.held_out] == [row.correct for row in wanted]
    assert all((row.probability > 0.5) == row.correct for row in checker.held_out)
    assert (checker.certified, checker.revision) == (False, revision_of(tiny["verifier"]))


def test_dev_compares_with_the_last_run_and_reads_no_pair_twice(lab, tiny, monkeypatch, capsys):
    claims.develop(lab, ["ragtruth-qa"], 1, tiny["verifier"], None)
    assert cells(capsys.readouterr().out, "RAGTruth QA")[0][:2] == ["80", "1.000 [1.000, 1.000]"]
    monkeypatch.setattr(Verifier, "_network", None)
    claims.develop(lab, ["ragtruth-qa"], 1, tiny["verifier"], None)
    assert ["80", "+0.000 [+0.000, +0.000]"] in cells(capsys.readouterr().out, "RAGTruth QA")


def test_publish_gives_the_test_rows_figures_and_names_what_was_not_run(lab, tiny):
    claims.publish(lab, ["ragtruth-qa"], tiny["verifier"], None, lab.out / "published")
    page, frames = claims.page(lab.out / "published"), claims.tables(lab.out / "published")
    assert "Not measured: Model-written; RAGTruth Summary;" in page
    assert cells(page, "`trim`")[0][0].startswith("0%")
    assert cells(page, "`block`")[0][1].startswith("33%")  # each wrong answer's sound sentence
    [line] = cells(claims.summaries(frames)["checking"], "RAGTruth QA")
    assert line[:2] == ["40", "1.000 [1.000, 1.000]"]
    assert "Rollo" not in frames[0].to_csv()


def test_a_baseline_stands_beside_the_verifier_on_the_same_sample(lab, tiny, monkeypatch):
    results = lab.out / "published"
    monkeypatch.setitem(train.BASES, "base", Base.read(Path(tiny["verifier"])))
    claims.publish(lab, ["ragtruth-qa"], tiny["verifier"], None, results)
    claims.publish_baseline(lab, ["ragtruth-qa"], "base", "untuned", 19, results)
    name, count, _, ours, _ = cells(claims.page(results), "RAGTruth QA")[-1]
    assert (name, count, ours) == ("untuned-base", "20", "1.000 [1.000, 1.000]")
    trained, untuned = claims.tables(results)[0], pages.load(results, "baseline-untuned-base")
    assert {*untuned.Flowtrust}.isdisjoint(trained.Flowtrust)


def test_no_row_for_tests_alone_calibrates_a_checker(lab, tiny, monkeypatch):
    read = []
    monkeypatch.setattr(rows, "load_claims", lambda name, _: read.append(name) or [*made_up(name)])
    shipping.checker_for(
        tiny["verifier"], rows.development_sets("multilingual"), *[lab.out] * 2, "cpu"
    )
    assert ("written-zh" in read, "citecheck" in read) == (True, False)


def test_tune_runs_fit_and_tests_on_other_groups(lab, tiny, monkeypatch, capsys):
    monkeypatch.setattr(tuning, "_TESTED", 20)
    tuning.run(lab, [30], tiny["verifier"])
    assert cells(capsys.readouterr().out, "30")[0][:2] == [
        "1.000 [1.000, 1.000]",
        "+0.000 [+0.000, +0.000]",
    ]


def test_a_set_that_is_left_out_has_no_say_in_its_threshold():
    scores = {"written": (0.7, 0.6), "summedits": (0.9, 0.8)}  # of a sound answer, and a wrong one
    held = [
        Held("long", score, not at, 0, True, name)
        for name, own in scores.items()
        for at, score in enumerate(own)
    ]
    text = travelling.report(Checker(Recipe(), None, (1, 0), 0, None, tuple(held)))
    assert cells(text, "SummEdits")[0] == ["2", "10%", "100%", "50%"]
    assert cells(text, "Model-written")[0] == ["2", "10%", "0%", "-"]


def test_f1_and_its_lead_on_a_case_worked_by_hand():
    answers = pd.DataFrame({"correct": [False, False, True, True], "group": [1, 2, 3, 4]})
    flags = pd.Series([True, False, True, False])
    assert f1_of(answers, flags).value == pytest.approx(0.5)
    assert f1_of(answers, flags, ~answers.correct).value == pytest.approx(-0.5)
