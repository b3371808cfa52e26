"""The quick profile and the benchmark's parts, on tiny random models."""

from dataclasses import replace

import pytest
from flowtrust.labels.judgement import Judgement
from flowtrust.recipe import Recipe
from flowtrust.runs.workers import Workers
from flowtrust.text.templates import TEMPLATES
from repro import cli
from repro.bench import approximations, parts
from repro.bench.measuring import ratio
from repro.data import DataUnavailableError, squad
from repro.data.splits import split_of
from repro.experiments import quick, templates
from repro.study.lab import Lab


class EvenQuestions:
    """A random model is never right, so this judge goes by the question alone."""

    def judge(self, question, answer, gold):
        return Judgement(len(question) % 2 == 0, float(len(question) % 2 == 0))


@pytest.fixture
def lab(tiny, tmp_path, monkeypatch):
    def unreachable(*_):
        raise DataUnavailableError("Can't reach the hub.")

    monkeypatch.setattr(squad, "hub_rows", unreachable)
    monkeypatch.setattr(Lab, "judge", EvenQuestions())
    monkeypatch.setattr(quick, "_TRIALS", 1)
    return Lab(None, tmp_path, Recipe(tiny["model"], "paper", tiny["reranker"]), Workers("cpu"))


def test_without_the_hub_quick_runs_on_the_sample_and_says_so(lab, capsys):
    quick.run(lab, cli._squad_or_sample(lab, 300))
    out, err = capsys.readouterr()
    assert "Can't reach the hub" in err
    assert out == (lab.out / "quick-sample.md").read_text()
    assert out.startswith("Model-written sample: these are not SQuAD figures")
    assert "n = 60 questions from 10 articles" in out
    for method in ("The paper's 12 features", "Relevance alone", "PPL"):
        assert f"| {method}" in out
    assert len(list(lab.out.glob("quick-sample-*.png"))) == 4


def test_a_data_folder_without_squad_is_an_error_and_not_the_sample(lab, tmp_path):
    with pytest.raises(DataUnavailableError, match="Found no"):
        cli._squad_or_sample(replace(lab, data=tmp_path), 300)


def test_the_benchmark_reports_a_ratio_and_its_target(lab, capsys):
    parts.run(lab, lab.questions("sample", 60), ["exact", "polygraph"], None)
    out = capsys.readouterr().out
    assert "n = 7" in out
    assert "at most 1.5 x a plain pass" in out
    assert "not run: pass --polygraph" in out


def test_each_saving_is_scored_by_the_calibrator_that_ships(lab, monkeypatch, capsys):
    monkeypatch.setattr(approximations, "unseen_questions", lambda x, n: x.questions("sample", n))
    monkeypatch.setattr(approximations, "BUDGETS", (32,))
    monkeypatch.setattr(approximations, "_COSTLY_EVERY", 1)
    monkeypatch.setattr(approximations, "REFERENCE", ("focused", 40))
    approximations.run(lab, 4)
    out = capsys.readouterr().out
    assert [name for name in approximations.TRACES if f"| {name} " not in out] == []
    assert (lab.out / "budget.png").exists()


def test_every_template_is_scored_on_validation_articles(lab, monkeypatch, capsys):
    monkeypatch.setattr(templates, "load", lambda *_: lab.questions("sample", 60))
    templates.run(lab, 6)
    lines = capsys.readouterr().out.splitlines()
    assert "Right, of 4 answerable" in lines[2]
    assert [line.split()[1] for line in lines[4:]] == list(TEMPLATES)


def test_the_reminder_is_compared_on_the_contexts_that_get_it(lab, monkeypatch, capsys):
    questions = [one for one in lab.questions("sample", 60) if split_of(one.group) != "test"]
    longest = max(len(one.example.passages[0]) for one in questions)
    monkeypatch.setattr(templates, "load", lambda *_: [q for q in questions if q.answerable])
    count = sum(q.answerable and len(q.example.passages[0]) == longest for q in questions)
    recipe = replace(lab.recipe, template="example", remind_after=longest - 1)
    templates.run_reminder(replace(lab, recipe=recipe), 60)
    lines = capsys.readouterr().out.splitlines()[4:]
    cells = [[cell.strip() for cell in line.split("|")[2:4]] for line in lines]
    assert cells == [[str(count), "no"], [str(count), "yes"]] * 2


def test_a_ratio_is_the_median_of_paired_timings():
    assert ratio([(2, 1), (9, 3), (40, 4)]) == (
        3,
        "3.00 x (2.00 to 10.00, n = 3); 9.00 s against 3.00 s",
    )


def test_the_published_split_never_changes():
    articles = ["Normans", "Warsaw", "Rhine"]
    assert [split_of(article) for article in articles] == ["train", "validation", "test"]
