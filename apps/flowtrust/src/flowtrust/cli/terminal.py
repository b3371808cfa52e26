"""What every command does alike: progress and faults on standard error, and a quiet end."""

import gc
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from typing import Any, NoReturn

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from flowtrust.errors import FlowtrustError

errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_FLAGS = {
    "columns": "The flag for that is --column FIELD=COLUMN.",
    "port": "Choose another --port.",
}
_LOG_EVERY = 50  # rows between lines of progress where there is no terminal to draw a bar on


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the number of rows just finished."""
    if not errors.is_terminal:
        done = 0

        def log(rows: int) -> None:
            nonlocal done
            before, done = done, done + rows
            if done // _LOG_EVERY > before // _LOG_EVERY or (rows and done == total):
                errors.print(f"{title}: {done}" + (f" of {total}" if total else ""))

        yield log
        return
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=errors, transient=True, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(title, total=total))


@contextmanager
def uncollected() -> Iterator[None]:
    """Skip garbage collection in a short command.

    Importing torch makes a million objects, and walking them over and over takes seconds.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def worded(error: Exception) -> str:
    """An error's sentence, and the flag that can put it right."""
    setting = error.setting if isinstance(error, FlowtrustError) else None
    return f"{error} {_FLAGS[setting]}" if setting in _FLAGS else str(error)


def with_ray_address(arguments: Sequence[str]) -> list[str]:
    """Give a bare `--ray` its value, "local". typer has no options whose value is optional."""
    filled = []
    for argument, following in zip(arguments, [*arguments[1:], "-"], strict=False):
        bare = argument == "--ray" and following not in ("auto", "local") and ":" not in following
        filled.append("--ray=local" if bare else argument)
    return filled


def run(app: Callable[..., Any]) -> None:
    """Run a typer app so that a fault the user can fix is one sentence, with no traceback."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # or it logs each retry of a connection
    if not errors.is_terminal:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        # Line by line, so that a closed pipe is met inside the app, which ends quietly.
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    warnings.showwarning = lambda message, *_: errors.print(f"Warning: {message}")
    try:
        app(with_ray_address(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except FlowtrustError as error:
        _fail(worded(error))
    except MemoryError:
        _fail("There is not enough memory; free some, or use a smaller model or file.")
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror}{where}; fix that and run again." if error.strerror else str(error))
    # The libraries, too, report bad input as a ValueError with a sentence.
    except ValueError as error:
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    errors.print(f"Error: {message}")
    try:
        sys.stdout.flush()
    except OSError:
        # Or Python would report the same fault again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(1)
