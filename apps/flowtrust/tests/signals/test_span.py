"""Features are computed for a span. A sentence's must owe nothing to the text after it."""

import numpy as np
import pytest
from flowtrust import Example
from flowtrust.models.loading import Models
from flowtrust.recipe import Recipe
from flowtrust.signals.features.layers import layer_readouts
from flowtrust.signals.features.paper import layouts_of
from flowtrust.signals.span import Span
from flowtrust.signals.summary import features_of
from flowtrust.tracing.answerer import Answerer


@pytest.fixture(scope="module")
def traced(tiny):
    models = Models(Recipe(tiny["model"], "paper", tiny["reranker"]), "cpu")
    answerer = Answerer(*models.generator, models.recipe)

    def trace(answer):
        prompt = answerer.prompt(
            Example("Who?", ("Rollo founded it. It is in France.",), answer=answer)
        )
        return answerer.trace([(prompt, models.explainer.explain("Who?", prompt.context))])[0]

    return trace


def test_a_first_sentence_has_the_signals_of_an_answer_that_ends_there(traced):
    first, second = Span.sentences(traced("Rollo did. He sold 3.5 million maps."))
    alone = Span.whole(traced("Rollo did."))
    assert (first.text, second.text) == ("Rollo did.", "He sold 3.5 million maps.")
    ours, theirs, later = (features_of(s, layouts_of(s, "mean")) for s in (first, alone, second))
    assert ours == pytest.approx(theirs, abs=1e-4)
    assert later["probability_mean"] != pytest.approx(ours["probability_mean"], abs=1e-4)
    for name, readout in layer_readouts(first).items():
        np.testing.assert_allclose(readout, layer_readouts(alone)[name], atol=2e-3)


def test_an_empty_answer_is_one_span_of_no_tokens(traced):
    trace = traced("")
    assert (Span.whole(trace).length, Span.sentences(trace)) == (0, [])
