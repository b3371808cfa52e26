"""The CPU attention kernel against attention in plain torch."""

from dataclasses import replace

import pytest
import torch
from flow_attrib.attention import Attention
from flow_attrib.kernels import attention_output, cpu_attention


def random_attention(heads, groups, rows, tokens, size, **options):
    torch.manual_seed(0)
    key, value = torch.randn(2, groups, tokens, size)
    return Attention(torch.randn(heads, rows, size), key, value, size**-0.5, **options)


@pytest.mark.parametrize("window", [None, 1, 8, 270])
@pytest.mark.parametrize(
    "shape",
    [
        pytest.param((1, 1, 1, 1, 1), id="one token"),
        pytest.param((3, 3, 32, 32, 8), id="whole tiles"),
        pytest.param((6, 2, 35, 35, 7), id="grouped heads of odd size"),
        pytest.param((4, 1, 19, 600, 16), id="long prefix"),
        pytest.param((2, 1, 17, 40, 130), id="wide heads"),
    ],
)
def test_the_kernel_equals_torch(shape, window):
    attention = random_attention(*shape, window=window)
    out = cpu_attention.attend(attention)
    torch.testing.assert_close(out, attention.output(), atol=1e-5, rtol=0)


def test_large_logits_do_not_overflow():
    attention = replace(random_attention(2, 1, 20, 50, 8), scaling=40.0)
    out = cpu_attention.attend(attention)
    torch.testing.assert_close(out, attention.output(), atol=1e-3, rtol=0)


def test_a_key_that_is_not_a_number_spoils_the_rows_that_see_it():
    attention = random_attention(1, 1, 20, 20, 8)
    attention.key[0, 12, 3] = torch.nan
    spoiled = cpu_attention.attend(attention)[0].isnan().any(1)
    assert spoiled.tolist() == [False] * 12 + [True] * 8


def test_a_soft_cap_is_not_lost():
    attention = random_attention(2, 1, 20, 30, 8, softcap=0.5)
    torch.testing.assert_close(attention_output(attention), attention.output())


def test_the_output_has_the_models_dtype():
    full = random_attention(2, 1, 20, 30, 8)
    half = Attention(full.query.bfloat16(), full.key.bfloat16(), full.value.bfloat16(), 0.3)
    torch.testing.assert_close(attention_output(half), half.output())
