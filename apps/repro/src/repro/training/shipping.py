"""Calibrates a verifier on the development rows, which its training never saw."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from flowtrust import FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research.checking import Checked, Checker, Scope, calibrated
from flowtrust.research.running import Detail, Extractor, Recipe
from verifier import revision_of

from repro.data.claims.verify import TEST_ONLY
from repro.training.remembering import RememberingModels
from repro.training.rows import development_rows, example_of

SCALE = 3
# At any threshold, over a fifth of its accepted summaries are labelled wrong, and many of those
# seem sound. With a say in the thresholds, it would leave almost nothing accepted.
_NOISY = "defacto"
_ENOUGH = 30  # sound answers, and as many wrong ones, for a set to have a say in the thresholds


def checker_for(
    verifier: str, sets: Sequence[str], data: Path, cache: Path, device: str
) -> Checker:
    """In the fit, each set counts as half wrong."""
    recipe = Recipe(verifier=verifier)
    extractor = Extractor(RememberingModels(recipe, device, cache))
    names = [name for name in sets if name not in TEST_ONLY]
    rows = [row for name in names for row in _checked(extractor, name, data) if row.informs]
    counts = Counter((row.dataset, row.correct) for row in rows)
    fewer = {name: min(counts[name, True], counts[name, False]) for name in names}
    rows = [replace(x, weight=fewer[x.dataset] / counts[x.dataset, x.correct]) for x in rows]
    plain = Checker(recipe, revision_of(verifier), (1, 0), 0.5, Scope())
    held = [row for row in rows if fewer[row.dataset] >= _ENOUGH and row.dataset != _NOISY]
    checker = calibrated(plain, rows, held)
    # Prose and records are both among the rows, though not with every form of answer.
    return replace(checker, scope=replace(checker.scope, on_data=None))


def _checked(extractor: Extractor, name: str, data: Path) -> Iterator[Checked]:
    rows = development_rows(name, data, SCALE)
    examples = [*map(example_of, rows)]
    with terminal.progress(f"Read {name}", len(rows)) as advance:
        records = extractor.extract(examples, Detail.CHECK)
        for row, example, record in zip(rows, examples, records, strict=True):
            if isinstance(record, FlowtrustError):
                raise record
            assert record.check is not None
            yield Checked(example, row.answer, record.check, row.correct, row.group, dataset=name)
            advance(1)
