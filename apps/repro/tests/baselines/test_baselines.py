"""Each baseline on a case worked out from its definition."""

from dataclasses import replace
from math import exp, log
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from ambiguity import StringEquivalence
from flow_attrib import Continuation
from flowtrust import Example
from flowtrust.generated.features.samples import sample_features
from flowtrust.labels.judgement import Judgement
from flowtrust.models.loading import load_generator
from flowtrust.recipe import Recipe
from repro.baselines import BASELINES, attention_score, focus, knowing_more, lookback_lens, p_true
from repro.baselines.reading import Reader, Reading
from repro.baselines.utility_ranker import Lesson, Ranker, loss, retrieve
from repro.data import Question
from repro.data.cases import Case, Cases
from sklearn.metrics import roc_auc_score


def reading(answer="", spans=(), **fields):
    """Two prompt tokens, and an answer whose tokens are 0, 1, 2, ..."""
    tokens = tuple(range(len(spans)))
    prompt = SimpleNamespace(tokens=(9, 9), answer_tokens=tokens, answer_spans=np.array(spans))
    empty = dict.fromkeys(("probabilities", "attention", "log_self_attention", "hidden", "reply"))
    return Reading(prompt, answer, **(empty | fields))


def rows_with(labels, features=None, **signals):
    return Cases(
        Case(
            Question(Example("q", ("c",), str(at), group=str(at)), "squad"),
            SimpleNamespace(features=features),
            Judgement(bool(label), float(label)),
            {name: values[at] for name, values in signals.items()},
        )
        for at, label in enumerate(labels)
    )


def score(name, rows):
    return BASELINES[name].score(rows, rows)


def test_ppl():
    rows = rows_with([1], {"probability_mean": (log(1 / 2) + log(1 / 8)) / 2})
    assert score("PPL", rows) == pytest.approx([-4])


def test_p_true():
    ids = {" true": [0], " True": [1], " false": [2], " False": [2, 3]}

    def tokenizer(words, **_):
        return {"input_ids": [ids[word] for word in words]}

    seen = reading(reply=np.array([0.2, 0.1, 0.1, 0.6]))
    assert p_true.signal(seen, tokenizer) == pytest.approx(0.75)
    assert score("P(True)", rows_with([1], p_true=[0.75])) == [0.75]


def test_both_entropies():
    drawn = {"Oslo": (-1.0, -3.0), "oslo.": (-1.0,), "Bergen": (-3.0,)}
    samples = [(text, Continuation((7,) * len(own), own)) for text, own in drawn.items()]
    signals = sample_features(samples, StringEquivalence())
    rows = rows_with([1], **{name: [value] for name, value in signals.items()})
    bergen = exp(-3) / (exp(-1) + exp(-2) + exp(-3))
    assert score("Regular Entropy", rows) == pytest.approx([-2])
    entropy = -bergen * log(bergen) - (1 - bergen) * log(1 - bergen)
    assert score("Semantic Entropy", rows) == pytest.approx([-entropy])


def test_attention_score_takes_its_layer_and_sign_from_the_fitted_rows():
    seen = reading(log_self_attention=np.log([[1, 1 / 4], [1, 1 / 16]]))
    assert attention_score.signal(seen) == pytest.approx([-log(2), -log(4)])
    fitted = rows_with([1, 1, 0, 0], attention_score=[[1, 0], [4, 0], [3, 2], [2, 2]])
    held = rows_with([0, 1], attention_score=[[9, -1], [0, 4]])
    assert attention_score.score(fitted, held) == pytest.approx([2, -3])


def test_focus():
    # "Rollo" and "Normandy" are keywords. The token 3 is cut, but the chosen token 1 never is.
    probabilities = np.array([[0.3, 0.6, 0, 0.009], [0, 0.005, 0, 0], [0.5, 0, 0.25, 0]])
    attention = np.full((1, 2, 4, 5), 0.1)
    spans = [(0, 5), (5, 8), (8, 17)]
    seen = reading("Rollo of Normandy", spans, probabilities=probabilities, attention=attention)
    idf = np.array([2.0, 1.0, 4.0, 1.0])
    first = log(2) + 2  # q = (1/2, 1/2), whose entropy is one bit; the same for the last token
    last = log(2) + 2 + 0.9 * first
    assert focus.signal(seen, idf) == pytest.approx((first + last) / 2)
    no_keyword = replace(seen, answer="under it whenever")
    assert focus.signal(no_keyword, idf) == pytest.approx((2 * first + 1) / 3)
    assert score("Focus", rows_with([1], focus=[2.0])) == [-2]


def test_focus_weighs_earlier_keywords_by_their_strongest_head():
    attention = np.zeros((1, 2, 4, 5))
    attention[0, :, 3, 2:4] = [[0.3, 0.0], [0.2, 0.1]]
    probabilities = np.array([[0.5, 0.5, 0], [0, 1, 0], [0, 0, 1]])
    spans = [(0, 4), (4, 8), (8, 13)]
    seen = reading("Duke Odo Paris", spans, probabilities=probabilities, attention=attention)
    g = [log(2) + 2, 1, 1 + 0.9 * (0.75 * (log(2) + 2) + 0.25)]
    assert focus.signal(seen, np.ones(3)) == pytest.approx(np.mean(g))


def test_lookback_lens():
    attention = np.array([[1, 0, 0, 0], [0.4, 0.2, 0.4, 0], [0.1, 0.1, 0.5, 0.3]])[None, None]
    seen = reading(attention=attention)
    assert lookback_lens.signal(seen) == pytest.approx([(0.3 / 0.7 + 0.1 / 0.5) / 2])
    assert lookback_lens.signal(reading(attention=attention[:, :, :1, :2])) == [1]


def test_knowing_more_reads_the_prompt_alone():
    assert knowing_more.signal(reading(hidden=np.array([[1, 2], [3, 6], [9, 9]]))).tolist() == [
        2,
        4,
    ]


def test_its_other_states_are_the_questions_and_the_last_tokens():
    prompt = SimpleNamespace(tokens=(9, 9, 9, 9), question_tokens=range(1, 3))
    states = replace(reading(hidden=np.array([[50], [1], [3], [7], [90]])), prompt=prompt)
    assert knowing_more.other_signals(states) == {"question_state": [2], "last_state": [7]}


@pytest.mark.parametrize("name", ["KnowingMore", "Lookback Lens"])
def test_a_trained_baseline_learns_out_of_fold_what_is_there_and_no_more(name):
    table = np.random.default_rng(0).normal(size=(150, 4))
    for labels, low, high in ((table[:, 2] > 0, 0.9, 1), (np.arange(150) % 2, 0.3, 0.65)):
        rows = rows_with(labels, knowing_more=table, lookback_lens=table)
        method = BASELINES[name].with_trials(3).score
        assert low < roc_auc_score(labels, rows.out_of_fold(method)) <= high


def test_the_utility_loss():
    lesson = Lesson("q", "abc", accuracy=[1, 0, 0], entailment=[0.4, 0.8, 0.8])
    hinges = [0.1 + 0.2, 0]  # the first passage should beat both others, which tie
    entropies = [log(2), log(1 + exp(0.2)), log(1 + exp(-1))]
    found = loss(torch.tensor([0, 0.2, -1]), lesson)
    assert float(found) == pytest.approx(np.mean(hinges) + np.mean(entropies))


def test_the_utility_ranker_learns_and_scores_the_best_passage(tiny):
    passages = ["Rollo founded Normandy", "Paris is in France"]
    assert retrieve(["Where is Paris?"], passages) == [passages[::-1]]
    ranker = Ranker.from_pretrained(tiny["reranker"], torch.device("cpu"))

    def gap():
        return ranker.signal("Who?", passages[:1]) - ranker.signal("Who?", passages[1:])

    before = gap()
    ranker.fit([Lesson("Who?", passages, [1, 0], [1, 0])] * 10)
    assert gap() > before
    assert ranker.signal("Who?", passages) == max(ranker.signal("Who?", [p]) for p in passages)


def test_a_reading_that_reuses_a_passage_equals_a_stock_pass(tiny):
    model, tokenizer = load_generator(Recipe(tiny["model"]), "cpu")
    reader = Reader(model, tokenizer, Recipe(template="paper"), " true?")
    reader.read(Example("Where?", ("Rollo founded Normandy.",)), "")
    seen = reader.read(Example("Who?", ("Rollo founded Normandy.",)), "Duke Rollo")
    start, tokens = len(seen.prompt.tokens) - 1, [*seen.prompt.tokens, *seen.prompt.answer_tokens]
    end, follow_up = len(tokens), tokenizer(" true?", add_special_tokens=False)["input_ids"]
    with torch.no_grad():
        ids = torch.tensor([tokens + follow_up])
        stock = model(ids, output_attentions=True, output_hidden_states=True)
    attention, p = torch.cat(stock.attentions)[:, :, :end, :end], stock.logits[0].softmax(-1)
    expected = {
        "probabilities": p[start : end - 1],
        "reply": p[-1],
        "attention": attention[:, :, start:],
        "log_self_attention": attention.diagonal(0, 2, 3).log().sum(1),
        "hidden": stock.hidden_states[-1][0, :end],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(getattr(seen, name), values, atol=1e-4, err_msg=name)
