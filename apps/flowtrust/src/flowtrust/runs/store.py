"""A run: rows kept on disk under the settings that produced them, so that work can resume."""

import hashlib
import io
import json
import shutil
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from flowtrust.errors import FlowtrustError
from flowtrust.files.outputs import write_whole

JSON: TypeAlias = "str | int | float | bool | Sequence[JSON] | Mapping[str, JSON] | None"
Stored: TypeAlias = dict[str, Any]

FORMAT = 1
# `values` is the row as JSON, with null for each array. `arrays` maps an array's place in the row,
# as a JSON list, to its .npy bytes. Rows of any shape thus share one schema.
_SCHEMA = pa.schema(
    {"key": pa.string(), "values": pa.string(), "arrays": pa.map_(pa.string(), pa.binary())}
)
_GROUP_ROWS = 32  # rows that are read into memory together


class Run:
    """The folder `root/<hash of settings>/`, holding `run.json` and Parquet parts.

    A part appears whole or not at all, and never changes, so writers need no lock. Where a key
    was written twice, the earlier row counts.
    """

    def __init__(self, root: Path, settings: Mapping[str, JSON]) -> None:
        canonical = _canonical(settings)
        self.folder = root / hashlib.sha256(canonical.encode()).hexdigest()[:16]
        self._places: dict[str, tuple[Path, int]] = {}  # a key's part, and its row number there
        self._parts: set[Path] = set()

        manifest = self.folder / "run.json"
        if not manifest.exists():
            content = {"format": FORMAT, "settings": json.loads(canonical)}
            write_whole(manifest, json.dumps(content, indent=2).encode() + b"\n")
        with _reading(manifest):
            stored = json.loads(manifest.read_bytes())
            if stored["format"] > FORMAT:
                raise FlowtrustError(
                    f"The run {self.folder} has format {stored['format']}, but this version reads "
                    f"format {FORMAT}; upgrade flowtrust or use another folder."
                )
            if _canonical(stored["settings"]) != canonical:
                raise FlowtrustError(
                    f"The run {self.folder} was made with other settings; delete it to start again."
                )

    def keys(self) -> set[str]:
        """Return the keys stored so far, by any process."""
        self._find_parts()
        return set(self._places)

    def append(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """Store rows as one new part.

        Each has a string "key". Values are scalars, strings, None, lists, dicts with string keys,
        and NumPy arrays. Tuples come back as lists, and NumPy scalars as Python's.
        """
        if not rows:
            return
        buffer = io.BytesIO()
        table = pa.Table.from_pylist([_encode(row) for row in rows], _SCHEMA)
        pq.write_table(table, buffer, _GROUP_ROWS, compression="zstd", write_page_checksum=True)
        name = f"part-{time.time_ns():020d}-{uuid.uuid4().hex[:8]}.parquet"
        write_whole(self.folder / name, buffer.getvalue())
        self._note(self.folder / name, [row["key"] for row in rows])

    def rows(self) -> Iterator[Stored]:
        """Stream each key's row once, in the order of writing."""
        self._find_parts()
        return _read(sorted(self._places.values()))

    def get(self, keys: Iterable[str]) -> list[Stored]:
        """Return the rows of `keys`, in that order."""
        keys, places = list(keys), self._places
        # Listing the folder at every call would make a long run quadratic.
        if any(key not in places for key in keys):
            self._find_parts()
        for key in keys:
            if key not in places:
                raise FlowtrustError(f"The run {self.folder} has no row with the key {key!r}.")
        found = {row["key"]: row for row in _read({places[key] for key in keys})}
        return [found[key] for key in keys]

    def delete(self) -> None:
        """Remove the run, and its root too if that holds nothing else."""
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):
            self.folder.parent.rmdir()

    def _find_parts(self) -> None:
        for part in sorted(set(self.folder.glob("part-*.parquet")) - self._parts):
            with _open_part(part) as file:
                self._note(part, file.read(["key"])["key"].to_pylist())

    def _note(self, part: Path, keys: Sequence[str]) -> None:
        self._parts.add(part)
        for index, key in enumerate(keys):
            self._places[key] = min((part, index), self._places.get(key, (part, index)))


def _canonical(settings: Mapping[str, JSON]) -> str:
    return json.dumps(dict(settings), sort_keys=True)


def _read(places: Iterable[tuple[Path, int]]) -> Iterator[Stored]:
    wanted: dict[Path, set[int]] = defaultdict(set)
    for part, index in places:
        wanted[part].add(index)
    for part, indices in wanted.items():
        with _open_part(part) as file:
            end = 0
            for group in range(file.num_row_groups):
                start, end = end, end + file.metadata.row_group(group).num_rows
                if chosen := [index - start for index in range(start, end) if index in indices]:
                    yield from map(_decode, file.read_row_group(group).take(chosen).to_pylist())


def _encode(row: Mapping[str, Any]) -> Stored:
    if not isinstance(row.get("key"), str):
        raise TypeError(f"A stored row needs a string 'key', not {row.get('key')!r}.")
    arrays = []

    def without_arrays(value: Any, place: tuple[str | int, ...]) -> Any:
        if isinstance(value, np.ndarray):
            buffer = io.BytesIO()
            np.save(buffer, value, allow_pickle=False)
            arrays.append((json.dumps(place), buffer.getvalue()))
            return None
        if isinstance(value, Mapping):
            if not all(isinstance(name, str) for name in value):
                raise TypeError(f"A stored dict needs string keys, not {list(value)}.")
            return {name: without_arrays(item, (*place, name)) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [without_arrays(item, (*place, index)) for index, item in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    return {"key": row["key"], "values": json.dumps(without_arrays(row, ())), "arrays": arrays}


def _decode(encoded: Stored) -> Stored:
    row: Stored = json.loads(encoded["values"])
    for place, data in encoded["arrays"]:
        *parents, last = json.loads(place)
        holder = row
        for step in parents:
            holder = holder[step]
        holder[last] = np.load(io.BytesIO(data), allow_pickle=False)
    return row


@contextmanager
def _open_part(part: Path) -> Iterator[pq.ParquetFile]:
    with _reading(part), pq.ParquetFile(part, page_checksum_verification=True) as file:
        yield file


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FlowtrustError, MemoryError):
        raise
    except PermissionError as error:
        raise FlowtrustError(f"Can't read {path}: permission denied.") from error
    except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
        raise FlowtrustError(f"The file {path} is damaged; delete it and run again.") from error
