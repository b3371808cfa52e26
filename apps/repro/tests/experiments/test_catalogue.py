"""The whole study, on tiny random models and made-up questions."""

import json
from dataclasses import replace
from types import SimpleNamespace
from zlib import crc32

import numpy as np
import pandas as pd
import pytest
from calibrate import Estimate, tuning
from flowtrust import Example, FlowtrustError
from flowtrust.confidence.folders import load_calibrator
from flowtrust.labels.judgement import Judgement
from flowtrust.models import loading
from flowtrust.recipe import Recipe
from flowtrust.runs.workers import Workers
from relevance_shapley import sentence_spans, word_spans
from repro import cli
from repro.data import Mark, Question
from repro.data.cases import Case
from repro.data.splits import split_of
from repro.experiments import (
    TITLES,
    catalogue,
    guarantee,
    in_full,
    knowing_more,
    languages,
    main,
    teaching,
)
from repro.experiments.marks import marked_words
from repro.reporting import pages
from repro.reporting.findings import above, all_of, below
from repro.study import lab, preflight, study
from repro.study.extracting import models, utility
from repro.study.methods import IN_FULL, PAPER
from repro.study.profiles import DATASETS, PROFILES, RETRIEVED, Generator
from typer.testing import CliRunner
from verifier import revision_of

COUNT = 32


def made_up(dataset, _folder):
    def question(n):
        passages = (f"Rollo came in {900 + n}. It is {dataset}.", f"Odo sold {n} maps.")
        passages = (
            passages[:1] if dataset in ("squad", "msmarco") or "xquad" in dataset else passages
        )
        answers = () if dataset == "squad" and n % 3 == 2 else ("Rollo",)
        example = Example(
            f"Who {n}?",
            passages,
            f"{dataset}:{n}",
            answers=answers,
            group=f"g{n}" + "-full" * ("full" in dataset),
        )
        marks = (Mark(0, 0, 5),) if answers else ()
        return Question(
            example, dataset, marks, passage_answers=("Rollo", "Odo" if n % 2 else None)
        )

    return [question(n) for n in range(COUNT + 6)]


class Arbitrary:
    """A random model is never right, so this judge goes by the question alone."""

    def judge(self, question, answer, gold):
        return Judgement(*[crc32(question.encode()) % 2 == 0] * 2)


@pytest.fixture(scope="module")
def finished(tiny, tmp_path_factory):
    root, sizes = tmp_path_factory.mktemp("study"), dict.fromkeys(DATASETS, COUNT)
    profile = replace(
        PROFILES["cpu"],
        recipe=Recipe(template="paper", reranker=tiny["reranker"], budget=4),
        generators=(
            Generator(tiny["model"], sizes, 28, 3, 8, 2),
            Generator(tiny["deeper"], sizes, 0, 0),
        ),
        as_in_paper=(30, 16),
        rerankers=((tiny["reranker"], 6),),
        encoder=tiny["reranker"],
        removed=3,
        disputed=4,
        timed=1,
        trials=1,
    )
    verdicts = {"golden_answer": "Rollo", "improper": False, "judge_fid": True, "judge_gpt35": True}
    evouna = [{"question": f"q{n}", "answer_fid": "x", "answer_gpt35": "y"} for n in range(9)]
    (root / "NQ.json").write_text(json.dumps([row | verdicts for row in evouna]))
    with pytest.MonkeyPatch.context() as patch:
        for module in (study, lab, languages):
            patch.setattr(module, "load", made_up)
        patch.setattr(lab.Lab, "judge", Arbitrary())
        patch.setattr(
            models.StepModels, "entailment", staticmethod(lambda pairs: np.zeros(len(pairs)))
        )
        patch.setattr(tuning, "_MAX_ROUNDS", 5)
        patch.setattr(guarantee, "_RESPLITS", 3)
        whole = study.Study(lab.Lab(root, root, profile.recipe, Workers("cpu")), profile)
        for name in TITLES:
            catalogue.run(whole, name)
        yield whole


def test_the_verifier_is_taught_on_questions_that_no_calibrator_reads(finished, tiny, monkeypatch):
    monkeypatch.setattr(teaching, "DEFAULT", tiny["verifier"])
    fewer = replace(finished.first, questions=dict.fromkeys(DATASETS, 6))
    small = study.Study(finished.lab, replace(finished.profile, generators=(fewer,)))
    read = {text for row in small.rows() for text in row.question.example.passages}
    taught = [one for name in DATASETS for one in small.untouched(name)]
    assert {one.dataset for one in taught} == set(DATASETS)
    assert "test" not in {split_of(one.group) for one in taught}
    assert read.isdisjoint(text for one in taught for text in one.example.passages)

    rows = teaching.rows_of(small)
    assert {row.pair.claim.split("?")[0] + "?" for row in rows} == {
        x.example.question for x in taught
    }
    golds = [row.states for row in rows if row.pair.claim.endswith("? Rollo.")]
    assert set(golds) == {("supported",)}
    assert ("unsupported", "contradicted") in {row.states for row in rows}
    assert revision_of(teaching.run(small, ship=False)) != revision_of(tiny["verifier"])


def test_the_page_has_every_experiment_method_and_figure(finished, tmp_path):
    page = catalogue.page(finished.lab.out / "cpu", tmp_path / "figures")
    for title in (*TITLES.values(), "The paper's claims"):
        assert f"\n## {title}\n" in page
    for method in main.METHODS:
        assert page.count(f"\n| {method} ") >= 2 * len(DATASETS)
    assert "Gain from the flow" in page
    drawn = [path.name for path in (tmp_path / "figures").iterdir()]
    assert len(drawn) == page.count("<img") == 17
    assert all(f'"figures/{name}"' in page for name in drawn)


def test_results_hold_no_text_and_pair_the_sampled_rows(finished):
    for name in TITLES:
        assert "Rollo" not in pages.load(finished.lab.out / "cpu", name).to_csv()
    frame = pages.load(finished.lab.out / "cpu", "main")
    first = frame[frame.model == finished.first.model]
    assert first[list(main.METHODS)].notna().sum().to_dict() == {
        name: 3 * (28 if "Entropy" in name else COUNT) for name in main.METHODS
    }
    assert first[first.split == "test"]["Regular Entropy"].notna().all()


def test_the_papers_claims_on_squad_rest_on_its_own_relevance(finished, tmp_path):
    full, cheap = finished.as_in_paper(), finished.rows().of("squad")[:30]
    assert [row.question for row in full] == [row.question for row in cheap]
    calls = [[row.relevance.evaluations for row in rows] for rows in (full, cheap)]
    assert min(calls[0]) > max(calls[1])
    overlaps = full.feature(name := "simulatability_contribution_word")
    assert list(overlaps) != [row.record.features[name] for row in cheap]
    results = finished.lab.out / "cpu"
    assert list(pages.load(results, "features")[name]) == pytest.approx(list(overlaps))

    alone = pages.load(results, "in-full")
    assert not in_full.report(alone, tmp_path).claims  # it takes the main experiment's baselines
    frame = in_full.beside(alone, pages.load(results, "main"))
    assert frame.id.tolist() == [row.question.id for row in full]
    frame[IN_FULL], frame[PAPER] = frame.correct.astype(float), 1 - frame.correct.astype(float)
    [claim] = in_full.report(frame, tmp_path).claims
    assert claim.measured.startswith("+")
    assert claim.measured.endswith("with 16 calls")
    assert "with 16 calls" in catalogue.page(results, tmp_path, ["in-full"])

    frame = pages.load(results, "main")
    frame[PAPER] = 1 - frame.correct.astype(float)
    assert [claim.measured[0] for claim in main.report(frame, tmp_path).claims[:2]] == ["-", "-"]


def test_knowing_more_has_a_blind_control_on_each_data_set(finished, tmp_path):
    frame = pages.load(finished.lab.out / "cpu", "knowing-more")
    assert list(frame.dataset.unique()) == list(DATASETS)
    for _, rows in frame.groupby("dataset"):
        held = rows.split == "validation"
        assert list(rows["No state"][held].unique()) == pytest.approx([rows.correct[~held].mean()])
    assert knowing_more.report(frame, tmp_path).text.count("| No state") == len(DATASETS)
    stored = frame[frame.dataset == "squad"].drop(columns="No state")
    assert "| No state" not in knowing_more.report(stored, tmp_path).text


def test_a_second_run_reads_the_cache_and_loads_no_model(finished, monkeypatch):
    monkeypatch.delattr(loading, "load_generator")
    monkeypatch.delattr(loading, "load_explainer")
    monkeypatch.delattr(utility.Ranker, "from_pretrained")
    again = study.Study(finished.lab, finished.profile)
    for name in ("shipped", "knowing-more", "reranker", "faithfulness"):
        before = pages.load(finished.lab.out / "cpu", name)
        catalogue.run(again, name)
        pd.testing.assert_frame_equal(pages.load(finished.lab.out / "cpu", name), before)


def test_the_shipped_calibrators_open(finished, tmp_path):
    finished.ship(tmp_path)
    shipped = [load_calibrator(path.parent) for path in tmp_path.rglob("flowtrust.json")]
    held = finished.held_out(finished.first)
    short, both = len(finished.rows().within("test")), len(held)
    tested, every = finished.tested(), finished.both_forms()
    assert [row.question for row in tested] == [row.question for row in every.within("test")]
    assert finished.fitted_on() == len(every.within("train", "validation"))
    assert short < len(tested) < both
    assert len({row.question.id for row in held.within("test")}) == both
    assert sorted(len(one.held_out) for one in shipped) == [short, both, both]


def test_one_experiment_can_save_the_calibrators_or_test_the_shipped_ones(
    finished, tmp_path, monkeypatch
):
    monkeypatch.setattr(cli, "_study", lambda _: finished)

    def run(*flags):
        return CliRunner().invoke(cli.app, ["guarantee", *flags])

    assert run("--ship", str(tmp_path)).exit_code == 0
    assert (
        load_calibrator(tmp_path / "portable").held_out == finished.calibrator("portable").held_out
    )
    assert "No calibrator is shipped" in str(run("--shipped").exception)
    assert run("--shipped", "--ship", str(tmp_path / "none")).exit_code == 2
    assert not (tmp_path / "none").exists()


def test_a_questions_two_forms_share_a_fold(finished):
    frame = pages.load(finished.lab.out / "cpu", "retrieved")
    for short, full in RETRIEVED.items():
        again = frame[frame.dataset == full]
        first = frame.set_index("id").loc[again.id.str.replace(full, short)]
        assert len(again) == 8
        assert list(again.question) == list(first.question)
        assert set(again.passage).isdisjoint(first.passage)


def test_no_fold_is_scored_by_a_fit_that_saw_it(finished):
    def shared_groups(fitted, held):
        assert len(fitted) + len(held) == 3 * COUNT
        return np.isin(held.groups, fitted.groups)

    assert not finished.rows().out_of_fold(shared_groups).any()


@pytest.mark.parametrize(
    ("dataset", "words"), [("squad", ["Odo", "sold", "maps"]), ("hotpotqa", ["sold"])]
)
def test_marks_cover_a_sentence_in_squad_and_themselves_elsewhere(dataset, words):
    passages = ("Rollo came.", "It is big. Odo sold maps.")
    context = "\n\n".join(passages)
    explained = SimpleNamespace(spans=word_spans(context), sentences=sentence_spans(context))
    question = Question(Example("q", passages), dataset, (Mark(1, 15, 19),))
    marked = marked_words(Case(question, SimpleNamespace(relevance=explained), None))
    assert [context[slice(*span)] for span in np.array(explained.spans)[marked]] == words


def test_a_claim_is_decided_only_by_a_whole_interval():
    estimates = [
        Estimate(0.2, 0.1, 0.3),
        Estimate(0.1, -0.1, 0.3),
        Estimate(-0.2, -0.3, -0.1),
        None,
    ]
    assert [above(one) for one in estimates] == ["yes", "undecided", "no", "undecided"]
    assert [below(one, 0) for one in estimates] == ["no", "undecided", "yes", "undecided"]
    assert all_of(["yes", "undecided"]) == "undecided"
    assert all_of(["undecided", "no"]) == "no"


def test_the_paper_profile_names_all_that_it_lacks(monkeypatch):
    monkeypatch.setattr(preflight, "_reachable", lambda name: "gemma" not in name)
    monkeypatch.setattr(preflight, "_free_gb", lambda _: 24)
    with pytest.raises(FlowtrustError, match=r"fetch google/gemma-3-4b-it \(.* 69 GB .* 24 GB"):
        preflight.check(PROFILES["paper"], "cpu")
    monkeypatch.setattr(preflight, "_reachable", lambda _: True)
    monkeypatch.setattr(preflight, "_free_gb", lambda _: 80)
    preflight.check(PROFILES["paper"], "cpu")
