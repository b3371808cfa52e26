"""Whether a file of verdicts passes, and if not, why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flowtrust.files.scored import Scored

_NAMED = 5  # rows named in a sentence


@dataclass(frozen=True)
class Gate:
    """Limits on shares of the answers. With no other limit, rows out of scope fail nothing."""

    max_unsupported: float | None
    max_out_of_scope: float

    def objections(self, rows: Sequence[Scored], unsupported: float) -> Iterator[str]:
        if self.max_unsupported is None:
            return
        if unsupported > self.max_unsupported:
            yield f"{unsupported:.2%} unsupported is over the limit of {self.max_unsupported:.2%}."
        unseen = [row.id for row in rows if not row.calibrated]
        if len(unseen) / len(rows) > self.max_out_of_scope:
            ids = ", ".join(map(repr, unseen[:_NAMED])) + ", ..." * (len(unseen) > _NAMED)
            yield (
                f"{len(unseen):,} of {len(rows):,} rows are out of scope ({ids}), so their scores "
                "can't pass a gate. Read them, and allow a share with --max-out-of-scope."
            )
