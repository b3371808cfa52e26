"""Labelled answers for fitting and testing the sentence checker, published or made by rule."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from flowtrust import FlowtrustError

from repro.data.claims import published, ragtruth, refusals, short, verify, written
from repro.data.claims.judged import Fault, Judged
from repro.data.source import DataUnavailableError

__all__ = ["CLAIM_SETS", "Fault", "Judged", "load_claims"]

_READERS: dict[str, Callable[[Path], Iterable[Judged]]] = {
    **{f"ragtruth-{task.lower()}": partial(ragtruth.read, task=task) for task in ragtruth.TASKS},
    **{name: partial(published.read, name=name) for name in published.FILES},
    **{name: partial(verify.read, name=name) for name in (*verify.TRAINING, *verify.TEST_ONLY)},
    **{
        f"written-{name}": partial(written.read, domain=name)
        for name in (*written.DOMAINS, *written.LANGUAGES, written.BRIEF)
    },
    "short": short.build,
    "refusals": refusals.build,
}
CLAIM_SETS = tuple(_READERS)


def load_claims(name: str, data_dir: Path) -> list[Judged]:
    """Read or build a set from the files in `data_dir`. Rows with the same passages are adjacent.

    Raises:
        DataUnavailableError: The folder has no readable file for it.
    """
    if name not in _READERS:
        raise FlowtrustError(
            f"There is no claim set '{name}'; choose from {', '.join(CLAIM_SETS)}."
        )
    try:
        return list(_READERS[name](data_dir))
    except (KeyError, TypeError) as error:
        raise DataUnavailableError(
            f"The {name} data in {data_dir} isn't in the expected layout "
            f"({type(error).__name__}: {error})."
        ) from error
