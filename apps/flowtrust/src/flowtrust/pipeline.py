"""The one way from examples to verdicts. Python, the commands and the demo all take it."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import tee

from flowtrust.confidence.calibrator import Calibrator
from flowtrust.confidence.deciding import decide
from flowtrust.errors import CalibrationWarning, FlowtrustError, as_flowtrust_error, blaming
from flowtrust.example import Example
from flowtrust.recipe import Detail
from flowtrust.runs.workers import RecordSource
from flowtrust.verdict import Verdict


class Pipeline:
    """Example -> prompt -> trace -> record, by the extractor; then record -> verdict."""

    def __init__(self, calibrator: Calibrator, extractor: RecordSource) -> None:
        self.calibrator, self.extractor = calibrator, extractor
        self._differences, self._warned = calibrator.differences(extractor.recipe), False

    def results(
        self,
        rows: Iterable[Example | FlowtrustError],
        max_risk: float | None = None,
        confidence_level: float = 0.9,
        detail: Detail = Detail.USUAL,
    ) -> Iterator[Verdict | FlowtrustError]:
        """A verdict or an error for each row, in order.

        Raises:
            FlowtrustError: No row could succeed, as when a model won't load.
        """
        with blaming("bad_input"):
            certify = self.calibrator.guarantee
            guarantee = None if max_risk is None else certify(max_risk, confidence_level)
        ahead, behind = tee(rows)
        for record, row in zip(self.extractor.extract(ahead, detail), behind, strict=True):
            if isinstance(record, FlowtrustError):
                yield record
                continue
            try:
                reasons = Detail.REASONS in detail
                verdict = decide(self.calibrator, record, guarantee, self._differences, reasons)
            except Exception as error:
                yield as_flowtrust_error(error, "calibrator").about(row.id)
            else:
                self._warn_once()
                yield verdict

    def _warn_once(self) -> None:
        if self._differences and not self._warned:
            self._warned = True
            name, recipes = self._differences[0], (self.calibrator.recipe, self.extractor.recipe)
            fitted, used = (getattr(recipe, name) for recipe in recipes)
            warnings.warn(
                f"The calibrator was fitted for the {name} '{fitted}', not '{used}', so "
                "confidences are not calibrated; run `flowtrust fit` on your own rows.",
                CalibrationWarning,
                stacklevel=4,
            )
