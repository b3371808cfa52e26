"""The kernels in a host that has threads, forks, or can write nowhere.

Each runs in a process of its own, since a failure ends the process.
"""

import os
import subprocess
import sys

START = """
import torch
from flow_attrib import can_pack
from flow_attrib.attention import Attention
from flow_attrib.kernels.cpu_attention import attend
from flow_attrib.packed import PackedLinear

torch.manual_seed(0)
torch.set_num_threads(2)
attention, weight = Attention(*torch.randn(3, 2, 256, 64), 0.125), torch.randn(256, 64)
expected = attention.output() @ weight.T
layer = PackedLinear(weight, None, keep=False) if can_pack() else lambda x: x @ weight.T

def is_right(_=None):
    return torch.allclose(layer(attend(attention)), expected, atol=0.02)

assert is_right()
"""
IN_THREADS = """
from concurrent.futures import ThreadPoolExecutor

assert all(ThreadPoolExecutor(2).map(is_right, range(100)))
"""
IN_A_CHILD = """
import os, signal

if not os.fork():
    signal.alarm(100)  # a child that hangs must not outlive the test
    os._exit(not is_right())
assert os.wait()[1] == 0
assert is_right() and torch.get_num_threads() == 2
"""


def run(code, **settings):
    settings = os.environ | {"NUMBA_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"} | settings
    done = subprocess.run([sys.executable, "-c", code], env=settings, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_threads_share_numbas_fallback_layer():
    run(START + IN_THREADS, NUMBA_THREADING_LAYER="workqueue")


def test_a_child_that_is_forked_after_loading_computes():
    run(START + IN_A_CHILD)


def test_no_folder_need_be_writable():
    # numba may then cache only in the one folder, which can't be made.
    locator = "UserProvidedCacheLocator"
    run(START, NUMBA_CACHE_LOCATOR_CLASSES=locator, NUMBA_CACHE_DIR=f"{os.devnull}/cache")
