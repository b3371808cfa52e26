"""Where results go: never over an input, and never half of a file under its final name."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from flowtrust.errors import FlowtrustError

STANDARD = Path("-")  # standard input or output, as a file's name


def refuse_to_overwrite(source: Path, *targets: Path) -> None:
    """Raise if a target is the source, even through a link or a redirection."""
    for target in (*targets, *map(_draft_of, targets)):
        with suppress(OSError):  # a file that doesn't exist is no input
            read = os.fstat(sys.stdin.fileno()) if source == STANDARD else source.stat()
            written = os.fstat(sys.stdout.fileno()) if target == STANDARD else target.stat()
            # A terminal may be both input and output. It has no size, unlike a file.
            if os.path.samestat(read, written) and read.st_size:
                name = "Standard output" if target == STANDARD else f"The output {target}"
                raise FlowtrustError(f"{name} is the input file; choose another.")


def is_stream(target: Path) -> bool:
    """Whether it is a pipe or a device, such as /dev/null, which a file must not replace."""
    return target == STANDARD or (target.exists() and not target.is_file())


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    """Write to a draft, and rename it when it is whole. A failure leaves the old file alone."""
    if is_stream(target):
        with nullcontext(sys.stdout.buffer) if target == STANDARD else target.open("wb") as stream:
            yield stream
        return
    draft = _draft_of(target)
    try:
        with _renamed_when_whole(draft, target) as stream:
            yield stream
    finally:
        with suppress(OSError):
            if not draft.stat().st_size:
                draft.unlink()


def write_whole(target: Path, content: bytes) -> None:
    """Write a file and any folders above it. Writers need no lock, as each has its own draft."""
    draft = target.resolve().with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _renamed_when_whole(draft, target) as stream:
            stream.write(content)
    except OSError as error:
        raise FlowtrustError(
            f"Can't write to {target.parent} ({error.strerror}); fix that and run again to resume."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _renamed_when_whole(draft: Path, target: Path) -> Iterator[IO[bytes]]:
    with draft.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(target.resolve())


def _draft_of(target: Path) -> Path:
    return Path(f"{target.resolve()}.partial")
