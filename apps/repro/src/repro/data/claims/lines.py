"""Read JSON Lines exactly as written.

`datasets` gives each column one type, but RAGTruth's sources are both texts and objects.
"""

import gzip
import json
from pathlib import Path

from repro.data.source import DataUnavailableError, Item, find_files


def read_lines(folder: Path, name: str) -> list[Item]:
    """Read the file `name`, plain or gzipped."""
    path = find_files(folder, name)[0]
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return [json.loads(line) for line in file if line.strip()]
    except (OSError, EOFError, ValueError) as error:
        raise DataUnavailableError(f"Can't read {path} as JSON; download it again.") from error
