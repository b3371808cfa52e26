"""Rows and their verdicts as JSON Lines, for `flowtrust label`. Kept only when asked for."""

import json
import logging
import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from flowtrust import Example, FlowtrustError, Verdict
from flowtrust.files.rows import input_row


@dataclass(frozen=True)
class Log:
    path: Path

    def __post_init__(self) -> None:
        try:
            self._open().close()
        except OSError as error:
            raise FlowtrustError(f"Can't write the log {self.path}: {error.strerror}.") from None

    def add(self, example: Example, verdict: Verdict) -> None:
        """A full disk costs the row its line, and not its caller the verdict."""
        own = uuid.uuid4().hex if example.id in (None, "") else example.id
        row = input_row(example) | {"id": own, "verdict": verdict.to_dict()}
        try:
            with self._open() as file:
                file.write(f"{json.dumps(row)}\n".encode())
        except OSError as error:
            logging.getLogger(__package__).error("Can't write the log: %s.", error.strerror)

    def _open(self) -> BinaryIO:
        """For each row, so that the file can be moved away. Only its owner may read a new one."""
        return open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600))
