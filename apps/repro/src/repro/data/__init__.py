"""The evaluation data sets, from the hub or from local files, and a way to sample them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from flowtrust import FlowtrustError

from repro.data import hotpotqa, model_written, msmarco, ramdocs, squad, xquad
from repro.data.question import Mark, Question
from repro.data.sampling import sample
from repro.data.source import DataUnavailableError

__all__ = ["NAMES", "DataUnavailableError", "Mark", "Question", "load", "sample"]

_READERS: dict[str, Callable[[Path | None], Iterator[Question]]] = {
    "squad": squad.read,
    "squad-train": partial(squad.read, training=True),
    "hotpotqa": partial(hotpotqa.read, full=False),
    "hotpotqa-train": partial(hotpotqa.read, full=False, training=True),
    "hotpotqa-full": partial(hotpotqa.read, full=True),
    "msmarco": partial(msmarco.read, full=False),
    "msmarco-full": partial(msmarco.read, full=True),
    "ramdocs": ramdocs.read,
    **{f"xquad-{code}": partial(xquad.read, language=code) for code in xquad.LANGUAGES},
    "sample": lambda _: model_written.read(),
}
NAMES = tuple(_READERS)


def load(name: str, data_dir: Path | None) -> list[Question]:
    """Read a data set from the files in `data_dir`, or from the hub if that is None.

    Raises:
        DataUnavailableError: The hub can't be reached, or the folder has no readable file for it.
    """
    if name not in _READERS:
        raise FlowtrustError(f"There is no data set '{name}'; choose from {', '.join(NAMES)}.")
    try:
        return list({question.id: question for question in _READERS[name](data_dir)}.values())
    except (KeyError, TypeError) as error:
        raise DataUnavailableError(
            f"The {name} data in {data_dir or 'the hub'} isn't in its publisher's layout "
            f"({type(error).__name__}: {error})."
        ) from error
