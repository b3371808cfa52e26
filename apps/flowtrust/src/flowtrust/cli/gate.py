"""Whether a file of verdicts passes, and if not, why."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from calibrate import shows_rise

from flowtrust.evaluating.comparing import Comparison
from flowtrust.files.scored import Scored

_NAMED = 5  # rows named in a sentence


@dataclass(frozen=True)
class Gate:
    """Limits on shares of the answers. Rows out of scope fail only a gate or a comparison."""

    max_unsupported: float | None
    max_out_of_scope: float

    def objections(
        self, rows: Sequence[Scored], unsupported: float, comparison: Comparison | None
    ) -> Iterator[str]:
        if self.max_unsupported is None and comparison is None:
            return
        if comparison and shows_rise(comparison.change):
            yield f"The share unsupported rose by {100 * comparison.change.value:.1f} points."
        if comparison and math.isnan(comparison.change.low):
            yield (
                "With fewer than six groups, no regression could show. If the groups are mere "
                "categories, add --by-group, which counts their rows one by one."
            )
        if self.max_unsupported is not None and unsupported > self.max_unsupported:
            yield f"{unsupported:.2%} unsupported is over the limit of {self.max_unsupported:.2%}."
        unseen = [row.id for row in rows if not row.calibrated]
        if len(unseen) / len(rows) > self.max_out_of_scope:
            ids = ", ".join(map(repr, unseen[:_NAMED])) + ", ..." * (len(unseen) > _NAMED)
            yield (
                f"{len(unseen):,} of {len(rows):,} rows are out of scope ({ids}), so their scores "
                "can't pass a gate. Read them, and allow a share with --max-out-of-scope."
            )
