import numpy as np
import pytest
from relevance_shapley import Explainer, Explanation, word_spans

STRATEGIES = ["focused", "paper", "captum"]
QUESTION = "Who founded Normandy?"
CONTEXT = (
    "Cider is made from apples. The Viking chief Rollo founded Normandy in 911 by a treaty. "
    "Its coast is long, and often wet."
)
WORTH = {"founded": 4.0, "Normandy": 3.0, "Rollo": 2.0, "Viking": 1.0}


def texts(context, spans):
    return [context[start:end] for start, end in spans]


def best_words(context, explanation, count):
    return texts(context, np.array(explanation.spans)[np.argsort(-explanation.values)[:count]])


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_finds_the_words_that_matter(keywords, strategy):
    explanation = Explainer(keywords(WORTH), 200, strategy).explain(QUESTION, CONTEXT)
    assert best_words(CONTEXT, explanation, 4) == list(WORTH)
    assert explanation.spans == word_spans(CONTEXT)
    assert (explanation.score, explanation.baseline) == (5, -5)
    assert explanation.sentence_scores.tolist() == [-5, 5, -5]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("budget", [10, 11, 48, 300])
def test_keeps_the_budget_and_the_total_and_repeats_itself(keywords, strategy, budget):
    reranker = keywords(WORTH, [("Cider", "coast", 1.5)])
    explainer = Explainer(reranker, budget, strategy)
    explanation = explainer.explain(QUESTION, CONTEXT)
    assert len(reranker.documents) == explanation.evaluations <= budget
    assert explanation.values.sum() == pytest.approx(explanation.score - explanation.baseline)
    np.testing.assert_array_equal(explanation.values, explainer.explain(QUESTION, CONTEXT).values)


def test_focused_converges_to_the_true_values(keywords):
    reranker = keywords(WORTH, [("Rollo", "treaty", 2.0)])
    truth = WORTH | {"Rollo": 3.0, "treaty": 1.0}
    expected = [truth.get(word, 0) for word in texts(CONTEXT, word_spans(CONTEXT))]
    errors = [
        np.abs(Explainer(reranker, budget).explain(QUESTION, CONTEXT).values - expected).max()
        for budget in (8, 48, 2000)
    ]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.02


def test_only_the_paper_masks_and_only_focused_reads_single_sentences(keywords):
    seen = {strategy: keywords(WORTH) for strategy in STRATEGIES}
    for strategy, reranker in seen.items():
        Explainer(reranker, 40, strategy).explain(QUESTION, CONTEXT)
        assert any(0 in ids for ids in reranker.documents) == (strategy == "paper")
    assert sum(len(ids) > 12 for ids in seen["focused"].documents) == 1


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_phrases_are_interacting_neighbours_within_a_sentence(keywords, strategy):
    context = "We saw old New York. City folk wave."
    reranker = keywords({"saw": 2.0, "old": 2.0}, [("New", "York", 4.0), ("York", "City", 4.0)])
    explanation = Explainer(reranker, 300, strategy).explain("Where?", context)
    expected = ["We", "saw", "old", "New York", "City", "folk", "wave"]
    assert texts(context, explanation.phrases) == expected


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("stop", [".", ""])
def test_evidence_past_the_window_is_found(keywords, strategy, stop):
    context = " ".join(f"Filler{n} says little{stop}" for n in range(60)) + " Rollo ruled."
    explainer = Explainer(keywords({"Rollo": 6.0}, window=40), 120, strategy)
    explanation = explainer.explain(QUESTION, context)
    assert explanation.score == 1
    assert best_words(context, explanation, 1) == ["Rollo"]


def test_tokens_read_grow_linearly_with_the_context(keywords):
    def tokens_read(sentences):
        reranker = keywords(WORTH)
        filler = " ".join(f"Line {n} says very little of any use to us." for n in range(sentences))
        explanation = Explainer(reranker).explain(QUESTION, f"{filler} {CONTEXT}")
        assert best_words(f"{filler} {CONTEXT}", explanation, 1) == ["founded"]
        return sum(map(len, reranker.documents))

    assert tokens_read(3000) < 11 * tokens_read(300)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    "context", ["Rollo", "?!", "鱻在東京🙂", "a\n\n---\n\na", "a " + "-" * 999]
)
def test_odd_contexts_give_finite_values(keywords, strategy, context):
    explanation = Explainer(keywords(WORTH), 8, strategy).explain(QUESTION, context)
    assert len(explanation.values) == len(explanation.spans) >= len(explanation.phrases) > 0
    assert explanation.values.sum() == pytest.approx(explanation.score - explanation.baseline)


@pytest.mark.parametrize(
    ("question", "context", "message"),
    [
        (" ", CONTEXT, "question is empty"),
        (QUESTION, "\n", "context is empty"),
        ("why " * 600, CONTEXT, "question is too long for keywords.* 104 tokens over"),
    ],
)
def test_bad_text_is_named(keywords, question, context, message):
    with pytest.raises(ValueError, match=message):
        Explainer(keywords(WORTH)).explain(question, context)


def test_bad_settings_and_scores_are_named(keywords):
    with pytest.raises(ValueError, match="focused, paper, captum, got 'fast'"):
        Explainer(keywords(WORTH), strategy="fast")
    with pytest.raises(ValueError, match="budget must be at least 2, got 0"):
        Explainer(keywords(WORTH), budget=0)
    with pytest.raises(ValueError, match="non-finite score"):
        Explainer(keywords({"Rollo": np.inf})).explain(QUESTION, CONTEXT)


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(0, 1), (1, 4), (4, 6), (6, 7)], [1, 3, 6, 0]),  # a leading space; a final stop
        ([(0, 0), (0, 4), (5, 5), (5, 6), (5, 6), (5, 6)], [0, 4, 0, 2, 2, 2]),  # bytes of 東
        ([(5, 6), (0, 2)], [6, 2]),
        ([], []),
    ],
)
def test_over_shares_values_by_character(spans, expected):
    words = ((0, 4), (5, 6))  # "Near 東."
    explanation = Explanation(10, 0, words, np.array([4.0, 6.0]), words, ((0, 7),), np.ones(1), 2)
    np.testing.assert_allclose(explanation.over(spans), expected)
    with pytest.raises(ValueError, match=r"start <= end, got \[3, 1\]"):
        explanation.over([*spans, (3, 1)])
