from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from flowtrust import Example
from flowtrust.research.running import Models, Recipe, Record
from flowtrust.research.tracing import Answerer, summarise
from repro.data import Question
from repro.data.cases import Case, Cases
from repro.data.splits import split_of
from repro.study.methods import (
    calibrated,
    flowtrust_method,
    probe_method,
    without_flow,
    without_verifier,
)
from sklearn.metrics import roc_auc_score


def test_rows_that_all_lie_in_one_fold_are_still_calibrated_out_of_fold():
    articles = [name for name in map(str, range(300)) if split_of(name) == "test"]
    rows = Cases(
        Case(SimpleNamespace(id=name, group=name), None, SimpleNamespace(correct=at % 2 == 0))
        for at, name in enumerate(articles)
    )
    probabilities = calibrated(rows, rows.labels.astype(float), trials=1)
    np.testing.assert_array_equal(probabilities > 0.5, rows.labels)


def test_the_features_kept_without_the_flow_are_all_that_no_flow_can_move(tiny):
    models = Models(Recipe(tiny["model"], "paper", tiny["reranker"]), "cpu")
    rng = np.random.default_rng(0)
    answerer, question = Answerer(*models.generator, models.recipe), "Who never sold 9 maps?"
    context = "Odo never sold 9 maps. It has a mill and a weir. Emma came by it on a raft."
    prompt = answerer.prompt(Example(question, (context,), answer="Odo"))
    [trace] = answerer.trace([(prompt, models.explainer.explain(question, context))])

    def redrawn(flow, *names, **others):
        shapes = {name: getattr(flow, name).shape for name in names}
        return replace(flow, **{n: rng.random(s) ** 200 for n, s in shapes.items()}, **others)

    record, moved = summarise(trace, "mean"), set()
    for _ in range(20):
        paths = redrawn(trace.flow.paths, "order", "contribution", "principal")
        flow = redrawn(trace.flow, "reads", "question", paths=paths)
        other = summarise(replace(trace, flow=flow), "mean")
        moved |= {name for name, value in other.features.items() if value != record.features[name]}
        np.testing.assert_equal(other.readouts, record.readouts)
    [kept] = without_flow(Cases([Case(None, record, None)])).records
    assert {*kept.features} == {*record.features} - moved


def test_the_probe_reads_the_hidden_states_and_no_feature():
    rng = np.random.default_rng(0)

    def rows(count, in_states):
        def case(at):
            states = {name: rng.normal(size=(2, 4)) for name in ("answer", "question")}
            states["answer"] += 2 * in_states * (at % 2)
            record = Record("", {"probability_mean": at % 2}, states, (), (), True)
            example = Example("q", ("c",), str(at), answers=("a",), group=str(at))
            return Case(Question(example, "squad"), record, SimpleNamespace(correct=at % 2 == 1))

        return Cases(map(case, range(count)))

    def area(count, in_states):
        held = rows(200, in_states)
        return roc_auc_score(held.labels, probe_method(1)(rows(count, in_states), held))

    assert area(100, True) > 0.9
    assert area(100, False) < 0.65
    assert area(40, True) == 0.5


def test_the_papers_method_owes_nothing_to_the_verifier():
    def rows(disputed):
        def case(at):
            features = {"relevance": at % 2 + at / 100, "verifier_odds": at % 2}
            record = Record("", features, {}, (), (), True, disputed=disputed)
            example = Example("q", ("c",), str(at), answers=("a",), group=str(at))
            return Case(Question(example, "squad"), record, SimpleNamespace(correct=at % 2 == 1))

        return Cases(map(case, range(40)))

    plain, disputed = rows(False), rows(True)
    paper, ours = flowtrust_method("paper", 1), flowtrust_method("portable", 1)
    np.testing.assert_equal(paper(plain, disputed), paper(plain, plain))
    np.testing.assert_equal(ours(plain, disputed), ours(plain, plain) / 2)
    stripped = without_verifier(disputed)[0].record
    assert ([*stripped.features], stripped.disputed) == (["relevance"], False)
