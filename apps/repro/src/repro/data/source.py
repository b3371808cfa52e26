"""Find a data set's rows, in a folder or on the hub, through `datasets`."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flowtrust import FlowtrustError
from flowtrust.research.running import causes

Item = dict[str, Any]


class DataUnavailableError(FlowtrustError):
    """A data set can't be read from the hub, or from the folder that was given."""


def find_files(data_dir: Path, *names: str) -> list[Path]:
    """Return the files among `names` that the folder has, plain or gzipped. Raise if none."""
    paths = [data_dir / (name + suffix) for name in names for suffix in ("", ".gz")]
    if found := [path for path in paths if path.is_file()]:
        return found
    raise DataUnavailableError(f"Found no {' or '.join(names)} (plain or .gz) in {data_dir}.")


def file_rows(path: Path, field: str | None = None) -> list[Item]:
    """Read JSON or JSON Lines; `field` names the list of rows inside a JSON object."""
    import datasets

    with _explained(f"Can't read {path} as JSON", "download it again"):
        rows: Iterable[Item] = datasets.Dataset.from_json(str(path), field=field)
        return list(rows)


def hub_rows(repository: str, config: str | None, split: str) -> Iterable[Item]:
    import datasets

    with _explained(
        f"Can't reach the data set {repository} on the Hugging Face hub",
        "pass --data with a folder that holds its files",
    ):
        rows: Iterable[Item] = datasets.load_dataset(repository, config, split=split)
        return rows


@contextmanager
def _explained(failure: str, advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # `datasets` lets through its parsers' and HTTP client's errors
        if any(map(_is_full_disk, causes(error))):
            raise FlowtrustError(
                "There is no room for the cache of `datasets`; make some, or set "
                "HF_DATASETS_CACHE to another folder."
            ) from error
        raise DataUnavailableError(f"{failure} ({type(error).__name__}); {advice}.") from error


def _is_full_disk(error: BaseException) -> bool:
    """Also match the message, since the free-space check in `datasets` sets no errno."""
    return isinstance(error, OSError) and (
        error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or "disk space" in str(error)
    )
