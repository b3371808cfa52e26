"""The shortcuts compute what the model's own layers do, and leave no mark on it."""

from contextlib import ExitStack

import pytest
import torch
from flow_attrib import FAMILIES, Request, Tracer, shortcuts, trace
from flow_attrib.families import dissect


def replaced(model):
    return {name for name, module in model.named_modules() if "forward" in vars(module)}


@pytest.mark.parametrize("tokens", [1, 5, 400])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_logits_are_the_stock_models(tiny, ids, family, tokens):
    model, batch = tiny(family), ids(tokens)[None]
    with torch.no_grad(), ExitStack() as stack:
        expected = model(batch).logits
        shortcuts.speed_up(dissect(model), stack)
        assert "forward" in vars(model.get_output_embeddings())
        assert sum(name.endswith(".mlp") for name in replaced(model)) == 2
        torch.testing.assert_close(model(batch).logits, expected, atol=1e-4, rtol=0)
    assert not replaced(model)


def test_they_end_with_the_trace_even_if_it_fails(tiny):
    model, during = tiny(), set()

    def failing(_):
        during.update(replaced(model))
        raise RuntimeError("stopped")

    with pytest.raises(RuntimeError, match="stopped"):
        Tracer(model).generate([Request([3, 4, 5])], failing)
    assert during
    assert not replaced(model)


def test_another_librarys_forward_is_used_and_left_in_place(tiny, ids):
    model, calls = tiny(), []
    mlp = model.model.layers[0].mlp

    def forward(x):
        calls.append(x)
        return type(mlp).forward(mlp, x)

    mlp.forward = forward
    trace(model, ids(5))
    assert len(calls) == 1
    assert mlp.forward is forward
