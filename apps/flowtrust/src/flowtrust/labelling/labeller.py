"""The labels so far, the file that holds them, and the row to label next."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from calibrate import labels_needed

from flowtrust.confidence.risk import Risk
from flowtrust.errors import FlowtrustError
from flowtrust.files.reading import read_examples
from flowtrust.files.rows import input_row
from flowtrust.labelling.sampling import LEARN_ONE_IN, Candidate, Use, key_of, queues


class Labeller:
    """It goes on from the labels that the file has already, and only ever adds to those."""

    def __init__(self, candidates: Sequence[Candidate], file: Path, risk: Risk) -> None:
        self._queues, self._file, self._risk = queues(candidates), file, risk
        self._labels: dict[str, bool] = {}
        self._added: list[tuple[str, int]] = []  # each key, and the file's size before its line
        content = file.read_bytes().strip() if file.exists() else b""
        if content.startswith(b"["):
            raise FlowtrustError(f"Can't add to {file}, which is not JSON Lines.")
        for row in read_examples(file) if content else ():
            if isinstance(row, FlowtrustError):
                raise FlowtrustError(f"Can't add to {file}. {row}")
            if row.label is None:
                raise FlowtrustError(f"Can't add to {file}, as its row {row.id!r} has no label.")
            self._labels[key_of(row)] = row.label

    def state(self) -> dict[str, Any]:
        """All that the page shows. It holds no confidence, which would sway the labels."""
        counts = {
            use: sum(one.key in self._labels for one in rows) for use, rows in self._queues.items()
        }
        shown = {"counts": counts, "can_undo": bool(self._added)}
        if (row := self._next()) is None:
            return shown | {"row": None}
        sentences = [
            {
                "start": one.start,
                "end": one.end,
                "source": next(([e.passage, e.start, e.end] for e in one.evidence), None),
            }
            for one in row.scored.sentences
        ]
        asked = replace(row.example, correct=None, unsupported=None)
        return shown | {"row": input_row(asked) | {"key": row.key, "sentences": sentences}}

    def add(self, key: object, supported: object) -> None:
        """Save the current row, given whether each of its sentences is supported."""
        if (row := self._next()) is None or key != row.key:
            raise FlowtrustError("That row is not the one to label now; reload the page.")
        sentences = row.scored.sentences
        if not isinstance(supported, list) or [*map(type, supported)] != [bool] * len(sentences):
            raise FlowtrustError("Each sentence needs a label of true or false.")
        wrong = [one for one, fine in zip(sentences, supported, strict=True) if not fine]
        spans = tuple((one.start, one.end) for one in wrong if one.text)  # an empty answer has none
        labelled = replace(
            row.example,
            correct=not wrong,
            unsupported=None if wrong and not spans else spans,
            group=row.example.origin,
            use=row.use,
        )
        self._added.append((row.key, self._append(json.dumps(input_row(labelled)).encode())))
        self._labels[row.key] = not wrong

    def undo(self) -> None:
        if self._added:
            key, size = self._added[-1]
            os.truncate(self._file, size)
            del self._added[-1], self._labels[key]

    def advice(self) -> str:
        """How many more labels the risk needs. Only those for certifying count."""
        labels = self._labels.copy()  # another thread may undo one meanwhile
        done = [one for one in self._queues["certify"] if one.key in labels]
        risk = f"a risk of {100 * self._risk.most:g}%"
        more = labels_needed(
            [one.scored.confidence for one in done],
            [labels[one.key] for one in done],
            *self._risk,
            groups=[one.example.origin for one in done],
        )
        if more == 0:
            return f"These labels should certify {risk}. Run flowtrust fit on {self._file}."
        if more is None:
            return f"On the labels so far, {risk} is out of reach. More labels may change that."
        left = len(self._queues["certify"]) - len(done)
        return f"About {more:,} more to certify {risk}." + f" Rows left for that: {left:,}." * (
            left < more
        )

    def _next(self) -> Candidate | None:
        learns = len(self._labels) % LEARN_ONE_IN == LEARN_ONE_IN - 1
        order: tuple[Use, Use] = ("learn", "certify") if learns else ("certify", "learn")
        waiting = (one for use in order for one in self._queues[use] if one.key not in self._labels)
        return next(waiting, None)

    def _append(self, line: bytes) -> int:
        """Returns the size before. The file holds users' text, so only its owner may read it."""
        self._file.touch(0o600)
        with self._file.open("rb+", buffering=0) as stream:
            size = stream.seek(0, os.SEEK_END)
            stream.seek(max(size - 1, 0))
            content = b"\n" * (stream.read(1) not in (b"", b"\n")) + line + b"\n"
            if stream.write(content) != len(content):
                stream.truncate(size)  # half a line would spoil the file
                raise OSError("The disk is full")
            os.fsync(stream.fileno())
        return size
