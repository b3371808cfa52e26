"""Compiles the CPU kernels so that they run in any host: threaded, forked or read-only."""

import os
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

import numba
import torch
from numba.np.ufunc.parallel import threading_layer

_P = ParamSpec("_P")
_T = TypeVar("_T")

_told = threading.local()  # numba keeps a count for each thread
_started = _forked = False
# Without OpenMP, numba falls back to a layer that ends the process if two threads enter it.
_WORKQUEUE = threading.Lock()


def compiled(function: Callable[_P, _T], **options: Any) -> Callable[_P, _T]:
    """`numba.njit`, with a cache on disk if there is a folder that can be written to."""
    try:
        kernel = numba.njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:
        kernel = numba.njit(nogil=True, **options)(function)
    return cast(Callable[_P, _T], kernel)


def in_parallel(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """A kernel whose `prange` runs on torch's number of threads. Only Python can call it."""
    # numba's cache tells functions apart by name, and not by their options.
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ += "_serial"
    parallel, serial = compiled(function, parallel=True), compiled(twin)

    @wraps(function)
    def run(*arguments: _P.args, **named: _P.kwargs) -> _T:
        if _forked:
            result: _T = serial(*arguments, **named)
            return result
        threads()
        with _WORKQUEUE if threading_layer() == "workqueue" else nullcontext():
            return parallel(*arguments, **named)

    return run


def threads() -> int:
    """Give numba the thread count that the user gave torch."""
    global _started
    wanted = torch.get_num_threads()
    if getattr(_told, "wanted", None) == wanted:  # telling it takes longer than a small product
        return int(_told.count)
    count: int = min(wanted, vars(numba.config)["NUMBA_NUM_THREADS"])
    numba.set_num_threads(count)
    # numba's first start sets the OpenMP thread count that it shares with torch.
    if torch.get_num_threads() != wanted:
        torch.set_num_threads(wanted)
    _told.wanted, _told.count, _started = wanted, count, True
    return count


def _after_fork() -> None:
    """OpenMP's threads are not copied: numba would end the child, and torch would wait for them."""
    global _forked
    if _started:
        _forked = True
        torch.set_num_threads(1)


if os.name == "posix":
    os.register_at_fork(after_in_child=_after_fork)
