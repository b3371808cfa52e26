"""Following a given text gives what tracing it whole does, however it is cut into pieces."""

import numpy as np
import pytest
import torch
from flow_attrib import Follower, Request, Tracer
from flow_attrib.attention import Attention
from flow_attrib.kernels import blocked, cpu_shares
from transformers import AutoConfig, AutoModelForCausalLM

PROMPT, CONTEXT = [1, 5, 9, 7, 5, 3, 8, 2, 4, 6], range(1, 7)
ANSWER = [5, 9, 11, 3, 12, 7, 5, 13, 14, 9]


@pytest.fixture(scope="module")
def llama():
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 3, "vocab_size": 16}
    config = AutoConfig.for_model(
        "llama", num_attention_heads=4, num_key_value_heads=2, initializer_range=0.3, **shape
    )
    return AutoModelForCausalLM.from_config(config)


def test_a_reading_agrees_with_a_trace_and_with_the_stock_model(llama):
    follower = Follower(llama, [0, 2], range(3))
    reading, place = follower.read(follower.start(PROMPT), ANSWER, CONTEXT)
    request = Request(PROMPT, CONTEXT, answer=ANSWER)
    [whole] = Tracer(llama, "fast").generate([request], lambda _: None)
    close = {"atol": 2e-4, "rtol": 1e-3}
    assert len(place) == len(PROMPT + ANSWER)
    np.testing.assert_allclose(
        reading.hidden, whole.readouts.hidden[::2, 1:].swapaxes(0, 1), **close
    )
    np.testing.assert_allclose(reading.reads[:, 0], whole.reads[:-1, CONTEXT] / 3, **close)
    np.testing.assert_allclose(reading.reads[:, 1], whole.reads[1:, CONTEXT] / 3, **close)
    with torch.inference_mode():
        log_p = llama(torch.tensor([PROMPT + ANSWER])).logits[0, 9:-1].log_softmax(-1)
    for at, token in enumerate(ANSWER):
        others = sorted({PROMPT[place] for place in CONTEXT} - {token})
        expected = [log_p[at, token], log_p[at].max(), log_p[at, others].max()]
        np.testing.assert_allclose(reading.log_probabilities[at, :3], expected, **close)
        assert reading.rivals[at] == others[log_p[at, others].argmax()]
    has_copy = np.isin(ANSWER, PROMPT[1:7])
    assert (reading.heads[..., 2:].sum((1, 2, 3)) > 0).tolist() == has_copy.tolist()


@pytest.mark.parametrize("cut", [1, 4, 9])
def test_pieces_give_the_whole_and_a_place_can_be_read_from_again(llama, cut):
    follower = Follower(llama, [1], [1, 2])
    start = follower.start(PROMPT, like=follower.start([*PROMPT[:5], 15, 15]))
    first, middle = follower.read(start, ANSWER[:cut], CONTEXT)
    follower.read(middle, [15, 15], CONTEXT)
    second, _ = follower.read(middle, ANSWER[cut:], CONTEXT)
    whole, _ = follower.read(follower.start(PROMPT), ANSWER, CONTEXT)
    for name, expected in vars(whole).items():
        joined = np.concatenate([getattr(first, name), getattr(second, name)])
        np.testing.assert_allclose(joined, expected, atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("window", [None, 25])
def test_the_kernel_for_the_heads_shares_agrees_with_plain_torch(window):
    torch.manual_seed(0)
    attention = Attention(torch.randn(4, 19, 8), *torch.randn(2, 2, 50, 8), 0.4, window)
    same = torch.nonzero(torch.rand(19, 24) < 0.1).T + torch.tensor([[0], [3]])
    ours, plain = (kernel.shares(attention, range(3, 27), same) for kernel in (cpu_shares, blocked))
    torch.testing.assert_close(ours, plain, atol=1e-5, rtol=1e-4)


def test_layers_and_contexts_that_do_not_exist_are_refused(llama):
    with pytest.raises(ValueError, match=r"range\(0, 3\)"):
        Follower(llama, [3], [0])
    follower = Follower(llama, [0], [0])
    with pytest.raises(ValueError, match="a context before position 9"):
        follower.read(follower.start(PROMPT), ANSWER, range(5, 12))
