"""Each way to save memory, against the trace that holds everything."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from flow_attrib import Request, Tracer, capture, storage, trace
from flow_attrib.contribution import Scorer


def generate(tracer, *requests):
    return tracer.generate(requests, lambda _: None, 3)


def asking(prompt, **options):
    """A request whose question is near the end of its prompt."""
    end = len(prompt)
    return Request(prompt, range(2, end - 8), range(end - 6, end - 1), **options)


def assert_same_but_for_matrices(ours, theirs):
    assert ours.answer.tokens == theirs.answer.tokens
    np.testing.assert_allclose(ours.reads, theirs.reads, atol=1e-4)
    for name, expected in asdict(theirs.readouts).items():
        np.testing.assert_allclose(getattr(ours.readouts, name), expected, atol=1e-3, err_msg=name)


@pytest.fixture
def scored(monkeypatch):
    """How many rows each call of the scorer was given."""
    counts, rows = [], Scorer.rows

    def counting(scorer, layer, *rest):
        counts.append(len(layer.y))
        return rows(scorer, layer, *rest)

    monkeypatch.setattr(Scorer, "rows", counting)
    return counts


@pytest.mark.parametrize("method", ["exact", "fast", "lowrank", "reference"])
@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_scoring_in_bands_equals_scoring_at_once(tiny, ids, monkeypatch, scored, family, method):
    model = tiny(family)
    whole = trace(model, ids(50), method, rank=8).matrices
    monkeypatch.setattr(capture, "MOST_ROWS", 20)
    np.testing.assert_allclose(trace(model, ids(50), method, rank=8).matrices, whole, atol=1e-5)
    assert scored == [50] * 2 + [17, 17, 16] * 2


@pytest.mark.parametrize("method", ["exact", "fast"])
def test_bands_do_not_change_a_batch_whose_prompts_start_alike(tiny, ids, monkeypatch, method):
    model, start = tiny(), ids(20).tolist()
    requests = [asking(start + ids(count, count).tolist()) for count in (9, 30)]
    whole = generate(Tracer(model, method), *requests)
    monkeypatch.setattr(capture, "MOST_ROWS", 7)
    for ours, theirs in zip(generate(Tracer(model, method), *requests), whole, strict=True):
        assert_same_but_for_matrices(ours, theirs)
        np.testing.assert_allclose(ours.matrices, theirs.matrices, atol=1e-5)


def test_auto_keeps_every_entry_up_to_its_limit_and_128_a_row_past_it(tiny, ids, monkeypatch):
    model = tiny()
    dense = trace(model, ids(400)).matrices
    monkeypatch.setattr(storage, "_MOST_DENSE_BYTES", dense.nbytes)
    np.testing.assert_array_equal(trace(model, ids(400), keep="auto").matrices, dense, strict=True)
    auto, fixed = (trace(model, ids(401), "fast", keep=keep).matrices for keep in ("auto", 128))
    for ours, theirs in zip(auto, fixed, strict=True):
        np.testing.assert_array_equal(ours.toarray(), theirs.toarray())


def test_a_passage_may_be_asked_about_on_both_sides_of_the_limit(tiny, ids, monkeypatch):
    monkeypatch.setattr(storage, "_MOST_DENSE_BYTES", 4 * 2 * 60**2)
    model = tiny()
    tracer = Tracer(model, keep="auto")
    for length, dense in [(50, True), (70, False), (80, False), (50, True)]:
        request = asking(ids(80).tolist()[:length])
        [ours], [theirs] = generate(tracer, request), generate(Tracer(model), request)
        matrices = ours.matrices if dense else [matrix.toarray() for matrix in ours.matrices]
        assert isinstance(ours.matrices, np.ndarray) == dense
        np.testing.assert_allclose(matrices, theirs.matrices, atol=1e-4)


# The rows of a short prompt are scored after its answer, and those of a long one layer by layer.
@pytest.mark.parametrize("length", [30, 400])
@pytest.mark.parametrize("method", ["exact", "fast"])
@pytest.mark.parametrize("family", ["llama", "gemma2", "gpt_neox"])
def test_without_matrices_only_the_watched_rows_are_scored(
    tiny, ids, scored, family, method, length
):
    model, request = tiny(family), asking(ids(length).tolist())
    [brief] = generate(Tracer(model, method), replace(request, matrices=False))
    assert brief.matrices == ()
    assert sum(scored) == 2 * (length + 3 - request.watched_from)
    assert_same_but_for_matrices(brief, *generate(Tracer(model, method), request))


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    "wanted", [(False, False, False), (False, True, False), (True, False, True)]
)
def test_requests_with_and_without_matrices_may_share_a_passage(tiny, ids, wanted, together):
    model, passage = tiny(), ids(60).tolist()
    requests = [
        asking(passage + ids(8 + n, n + 1).tolist(), matrices=matrices)
        for n, matrices in enumerate(wanted)
    ]
    tracer, batches = Tracer(model), [requests] if together else [[one] for one in requests]
    generations = [one for batch in batches for one in generate(tracer, *batch)]
    for request, ours in zip(requests, generations, strict=True):
        [alone] = generate(Tracer(model), replace(request, matrices=True))
        assert_same_but_for_matrices(ours, alone)
        expected = alone.matrices if request.matrices else ()
        np.testing.assert_allclose(ours.matrices, expected, atol=1e-4)


def test_a_passage_passes_through_the_model_once_without_matrices_too(tiny, ids):
    model, passage, counts = tiny(), ids(60).tolist(), []
    embedding = model.get_input_embeddings()
    embedding.register_forward_hook(lambda _m, i, _o: counts.append(i[0].numel()))
    first, second, third = (Request([*passage, n, 5], matrices=False) for n in (7, 8, 9))
    tracer = Tracer(model)
    generate(tracer, first, second)
    generate(tracer, third)
    assert sum(counts) == 60 + 3 * (2 + 3)


@pytest.mark.parametrize("options", [{}, {"question": range(20, 26)}, {"answer": [4, 9]}])
def test_reads_are_the_watched_rows_summed_over_layers_whatever_is_kept(tiny, ids, options):
    model, request = tiny(), Request(ids(30).tolist(), **options)

    def cut(tokens):
        return 2 if len(tokens) == 4 else None

    [dense], [sparse] = (Tracer(model, keep=keep).generate([request], cut) for keep in (None, 2))
    expected = dense.matrices[:, dense.readouts.first :].sum(0)
    for generation in (dense, sparse):
        np.testing.assert_allclose(generation.reads, expected, atol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("keep", "matrices", "power"), [(None, False, 1), ("auto", True, 1), (None, True, 2)]
)
def test_memory_grows_linearly_unless_the_matrices_are_dense(tiny, keep, matrices, power):
    tracer = Tracer(tiny(), keep=keep)
    short, long = (tracer.memory(asking([3] * n, matrices=matrices)) for n in (50_000, 100_000))
    assert long / short == pytest.approx(2**power, rel=0.05)


def test_memory_covers_the_matrices_that_are_returned(tiny, ids):
    tracer, request = Tracer(tiny(num_hidden_layers=8)), asking(ids(200).tolist())
    extra = tracer.memory(request, 3) - tracer.memory(replace(request, matrices=False), 3)
    assert 1 <= extra / generate(tracer, request)[0].matrices.nbytes < 1.5
