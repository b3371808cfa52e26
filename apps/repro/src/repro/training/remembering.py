"""The verifier's findings, kept on disk by its revision and its input."""

import io
import json
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from flowtrust.research.running import Models, Recipe
from verifier import Finding, Pair, Verifier, Words, revision_of

from repro.data.question import digest


class Remembering:
    """A change to how sources are chosen or findings are used reruns only the pairs it changes."""

    def __init__(self, verifier: Verifier, revision: str, file: Path) -> None:
        self._verifier, self._file = verifier, file
        self._prefix = revision, str(verifier.dtype), verifier.int8
        self.fits: Callable[[Pair], bool] = verifier.fits
        file.parent.mkdir(parents=True, exist_ok=True)

    def verify(self, pairs: Iterable[Pair]) -> list[Finding]:
        keyed = [(digest(json.dumps([*self._prefix, *pair])), pair) for pair in pairs]
        with closing(sqlite3.connect(self._file, timeout=60, isolation_level=None)) as store:
            store.execute("create table if not exists findings (key text primary key, arrays blob)")
            query = "select arrays from findings where key = ?"
            rows = {key: store.execute(query, [key]).fetchone() for key, _ in keyed}
            missing = {key: pair for key, pair in keyed if rows[key] is None}
            for key, one in zip(missing, self._verifier.verify(missing.values()), strict=True):
                rows[key] = [_packed(one)]
                store.execute("insert or ignore into findings values (?, ?)", [key, *rows[key]])
        return [_unpacked(rows[key][0]) for key, _ in keyed]


class RememberingModels(Models):
    def __init__(self, recipe: Recipe, device: str, cache: Path) -> None:
        super().__init__(recipe, device)
        self.store = cache / "findings.sqlite"

    def verifier(self, name: str) -> Any:
        return Remembering(super().verifier(name), revision_of(name), self.store)


def _packed(one: Finding) -> bytes:
    buffer = io.BytesIO()
    for array in (
        one.logits,
        *(x for own in (one.words, one.evidence) for x in (own.spans, own.scores)),
    ):
        np.save(buffer, array)
    return buffer.getvalue()


def _unpacked(data: bytes) -> Finding:
    buffer = io.BytesIO(data)
    logits, *words = (np.load(buffer) for _ in range(5))
    return Finding(logits, Words(*words[:2]), Words(*words[2:]))
