"""Tracing while generating equals tracing afterwards, however the work is shared."""

from functools import reduce

import numpy as np
import pytest
import torch
from flow_attrib import (
    FAMILIES,
    Request,
    Tracer,
    direct_contributions,
    layouts,
    layouts_by_depth,
    trace,
)


def never(_):
    return None


def stock_log_p(model, tokens):
    with torch.no_grad():
        return model(torch.tensor([tokens])).logits[0].log_softmax(-1).numpy()


def tokens_seen(model):
    counts = []
    model.get_input_embeddings().register_forward_hook(
        lambda _m, i, _o: counts.append(i[0].numel())
    )
    return counts


@pytest.mark.parametrize("family", FAMILIES)
def test_generation_is_the_stock_greedy_answer_with_its_trace(tiny, ids, family):
    model, prompt = tiny(family), ids(12).tolist()
    [generation] = Tracer(model).generate([Request(prompt)], never, max_new_tokens=5)
    answer = list(generation.answer.tokens)
    log_p = stock_log_p(model, prompt + answer)[11:-1]
    assert answer == log_p.argmax(1).tolist()
    assert generation.targets == range(11, 16)
    np.testing.assert_allclose(generation.answer.log_probabilities, log_p.max(1), atol=1e-4)
    np.testing.assert_allclose(
        generation.matrices, trace(model, prompt + answer).matrices, atol=1e-4
    )


@pytest.mark.parametrize("options", [{}, {"method": "fast"}, {"method": "lowrank", "rank": 8}])
def test_each_row_of_a_batch_equals_its_result_alone(tiny, ids, options):
    model, passage = tiny(), ids(300, 1).tolist()
    prompts = [ids(3).tolist(), passage, passage[:200] + ids(9, 2).tolist(), passage, passage[:40]]
    together = Tracer(model, **options).generate(
        [Request(p) for p in prompts], never, 3, branches=2
    )
    for prompt, batched in zip(prompts, together, strict=True):
        [alone] = Tracer(model, **options).generate([Request(prompt)], never, 3)
        assert batched.answer.tokens == alone.answer.tokens
        np.testing.assert_allclose(batched.matrices, alone.matrices, atol=1e-4)
        np.testing.assert_allclose(batched.readouts.hidden, alone.readouts.hidden, atol=1e-3)


@pytest.mark.parametrize("keep", [None, 5])
def test_a_passage_passes_through_the_model_once(tiny, ids, keep):
    model, passage = tiny(), ids(100).tolist()
    first, second, third = (Request([*passage, token, 5, 6]) for token in (7, 8, 9))
    tracer, counts = Tracer(model, keep=keep), tokens_seen(model)
    tracer.generate([first, second], never, 2)
    [shared] = tracer.generate([third], never, 2)
    assert sum(counts) == 100 + 3 * (3 + 2)
    tracer.forget()
    [fresh] = tracer.generate([third], never, 2)
    assert counts[-3] == 103
    np.testing.assert_allclose(
        layouts(shared.matrices, [-1]), layouts(fresh.matrices, [-1]), atol=1e-5
    )


def test_the_stop_rule_cuts_the_answer_and_its_trace(tiny, ids):
    tracer, request = Tracer(tiny()), Request(ids(10).tolist())
    [cut] = tracer.generate([request], lambda tokens: 2 if len(tokens) == 4 else None)
    assert (len(cut.answer.tokens), cut.matrices.shape) == (2, (2, 12, 12))
    [empty] = tracer.generate([request], lambda _: 0)
    assert (empty.answer.tokens, empty.targets) == ((), range(9, 10))


def test_readouts_equal_the_stock_models(tiny, ids):
    model, prompt, answer = tiny(), ids(20).tolist(), [4, 9, 5]
    request = Request(prompt, context=range(2, 12), question=range(14, 18), answer=answer)
    readouts = Tracer(model).generate([request], never)[0].readouts
    log_p = stock_log_p(model, prompt + answer)[13:]
    following = [*(prompt + answer)[14:], log_p[-1].argmax()]
    assert readouts.first == 13
    np.testing.assert_allclose(readouts.log_probabilities, log_p[range(10), following], atol=1e-4)
    np.testing.assert_allclose(readouts.entropies, -(np.exp(log_p) * log_p).sum(1), atol=1e-4)
    with torch.no_grad():
        stock = model(torch.tensor([prompt + answer]), output_attentions=True)
    weights = torch.cat(stock.attentions).numpy()[:, :, 13:]
    context, question = weights[..., 2:12], weights[..., 14:18]
    expected = np.stack([context.sum(-1), question.sum(-1), context.max(-1)], -1)
    np.testing.assert_allclose(readouts.attention, expected, atol=1e-5)


def test_the_lens_at_the_last_layer_is_the_prediction_when_its_mlp_is_silent(tiny, ids):
    model = tiny()
    model.model.layers[-1].mlp.down_proj.weight.data.zero_()
    readouts = Tracer(model).generate([Request(ids(9).tolist())], never, 4)[0].readouts
    among_top = torch.from_numpy(readouts.top_log_probabilities).log_softmax(1)[:, 0].numpy()
    np.testing.assert_allclose(readouts.lens[-1], among_top, atol=1e-4)
    assert ((readouts.settling_depth == 1) == (among_top <= np.log(0.5))).all()


def test_branches_and_samples_carry_the_models_own_probabilities(tiny, ids):
    model, prompt = tiny(), ids(10).tolist()
    model.lm_head.weight.data *= 3  # decided enough for a branch to stay likely
    tracer = Tracer(model)
    [generation] = tracer.generate([Request(prompt)], never, 3, branches=2)
    samples = tracer.sample(prompt, never, count=6, max_new_tokens=3)
    assert generation.branches
    for branch in generation.branches:
        assert branch.tokens != generation.answer.tokens
        assert np.exp(sum(branch.log_probabilities)) >= 0.04
    assert len({sample.tokens for sample in samples}) > 1
    assert [s.tokens for s in samples] == [s.tokens for s in tracer.sample(prompt, never, 6, 3)]
    for other in (*generation.branches, *samples):
        expected = stock_log_p(model, [*prompt, *other.tokens])[range(9, 12), other.tokens]
        np.testing.assert_allclose(other.log_probabilities, expected, atol=1e-4)


def test_layouts_are_rows_of_the_matrix_product(tiny, ids):
    matrices = trace(tiny(num_hidden_layers=3), ids(15)).matrices
    products = [reduce(np.matmul, matrices[:depth][::-1]) for depth in (1, 2, 3)]
    np.testing.assert_allclose(layouts(matrices, [9, -1]), products[-1][[9, -1]], atol=1e-6)
    by_depth = [product[[9, 14]].mean(0) for product in products]
    np.testing.assert_allclose(layouts_by_depth(matrices, [9, 14]), by_depth, atol=1e-6)
    np.testing.assert_array_equal(direct_contributions(matrices, [9]), matrices[:, [9]])


@pytest.mark.parametrize(
    ("tokens", "options", "message"),
    [
        ([[3, 4]], {}, r"shape \[T\], not \[1, 2\]"),
        ([], {}, "no tokens"),
        ([3, 64], {}, "from 0 to 63, not 64"),
        ([3.5], {}, "integers"),
        ([3] * 513, {}, "513 tokens.*512"),
        ([3], {"method": "quick"}, "Unknown method 'quick'"),
        ([3], {"keep": 0}, "keep must be at least 1"),
    ],
)
def test_bad_input_names_the_cause(tiny, tokens, options, message):
    with pytest.raises(ValueError, match=message):
        trace(tiny(), tokens, **options)


def test_samples_in_a_batch_are_those_drawn_alone_and_share_their_passes(tiny, ids):
    model, prompts = tiny(), [ids(10).tolist(), ids(30, 1).tolist()]
    model.lm_head.weight.data *= 6
    requests = [Request(prompts[0], samples=20), Request(prompts[1], answer=[5], samples=20)]
    seen = tokens_seen(model)
    generations = Tracer(model).generate(requests, never, 3)
    assert sum(seen) < 41 + 3 + 2 * 20 * 2
    for prompt, generation in zip(prompts, generations, strict=True):
        alone = Tracer(model).sample(prompt, never, 20, 3)
        assert len(alone) == 20
        assert [s.tokens for s in generation.samples] == [s.tokens for s in alone]


def test_samples_follow_the_models_nucleus(tiny, ids):
    model, prompt = tiny(), ids(10).tolist()
    model.lm_head.weight.data *= 3
    p = np.exp(stock_log_p(model, prompt)[-1])
    ranked = np.argsort(-p)
    p[ranked[p[ranked].cumsum() - p[ranked] >= 0.9]] = 0
    first = [s.tokens[0] for s in Tracer(model).sample(prompt, never, 4000, 1)]
    np.testing.assert_allclose(np.bincount(first, minlength=64) / 4000, p / p.sum(), atol=0.03)


def test_a_part_is_answered_blind_to_the_rest_of_the_context(tiny, ids):
    model, prompt = tiny(), ids(30).tolist()
    model.lm_head.weight.data *= 20
    parts = [range(4, 12), range(12, 24)]
    [generation] = Tracer(model).generate([Request(prompt, range(4, 24), parts=parts)], never, 1)
    for part, answer in zip(parts, generation.by_part, strict=True):
        tokens = prompt[: part.stop] + prompt[24:]
        mask = torch.full((len(tokens), len(tokens)), -torch.inf).triu(1)
        mask[part.stop :, 4 : part.start] = -torch.inf
        with torch.no_grad():
            logits = model(torch.tensor([tokens]), attention_mask=mask[None, None]).logits[0, -1]
        assert answer.tokens == (int(logits.argmax()),)
        np.testing.assert_allclose(answer.log_probabilities, logits.log_softmax(0).max(), atol=1e-3)
    with pytest.raises(ValueError, match="must lie in a context"):
        Tracer(model).generate([Request(prompt, range(4, 24), parts=[range(2, 9)])], never)


@pytest.mark.parametrize("window", [6, 14, 20, 30])
@pytest.mark.parametrize("question", [3, 12])
def test_a_window_counts_the_positions_that_a_part_is_blind_to(tiny, ids, window, question):
    model, prompt = tiny("mistral", sliding_window=window), ids(24 + question).tolist()
    model.lm_head.weight.data *= 20
    request = Request(prompt, range(4, 24), parts=[range(18, 24)])
    [answer] = Tracer(model).generate([request], never, 2)[0].by_part
    tokens = [*prompt, answer.tokens[0]]
    blind = torch.full((len(tokens), len(tokens)), -torch.inf)
    mask = blind.triu(1) + blind.tril(-window)
    mask[24:, 4:18] = -torch.inf
    with torch.no_grad():
        logits = model(torch.tensor([tokens]), attention_mask=mask[None, None]).logits[0, -2:]
    assert answer.tokens == tuple(logits.argmax(1).tolist())
    np.testing.assert_allclose(answer.log_probabilities, logits.log_softmax(1).amax(1), atol=1e-3)


def test_untraced_answers_are_the_traced_ones(tiny, ids):
    model, passage = tiny(), ids(40).tolist()
    prompts = [passage, passage[:30] + ids(5, 1).tolist(), ids(2, 2).tolist()]
    traced = Tracer(model).generate([Request(prompt) for prompt in prompts], never, 4)
    untraced = Tracer(model).complete(prompts, never, 4)
    assert [one.tokens for one in untraced] == [one.answer.tokens for one in traced]
