"""One writer at a time, for outputs that take more than one step to write."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def exclusively(target: Path) -> Iterator[None]:
    """Wait until no other process is writing `target`. Killing a process frees its lock."""
    path = target.with_name(f".{target.name}.lock")
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        logging.getLogger(__name__).warning("Waiting for another run to finish writing %s.", target)
        lock.acquire()
    try:
        yield
    finally:
        # Removed while held: a waiter that then locks the removed file sees so, and starts again.
        with suppress(OSError):
            path.unlink()
        lock.release()
