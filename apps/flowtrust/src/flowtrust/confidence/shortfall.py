"""Whether a guarantee carries over to many answers. No single answer can show that.

A threshold passes some of the wrong answers, and more of the right ones. Where more answers are
wrong than among the certified rows, fewer are accepted, and more of those are wrong. The first
of the two can be seen without labels.
"""

from dataclasses import dataclass

_BY_CHANCE = 0.025


@dataclass
class Tally:
    """Counts the verdicts that had a certified threshold. `expected` sums their coverage."""

    answers: int = 0
    accepted: int = 0
    expected: float = 0

    def count(self, decision: str | None, coverage: float | None) -> None:
        if coverage is not None:
            self.answers += 1
            self.accepted += decision == "accept"
            self.expected += coverage

    @property
    def shortfall(self) -> str | None:
        """A warning, if fewer were accepted than chance explains among independent answers."""
        from scipy.special import bdtr

        if not self.answers:
            return None
        coverage = self.expected / self.answers
        if bdtr(self.accepted, self.answers, coverage) >= _BY_CHANCE:
            return None
        return (
            f"Only {self.accepted / self.answers:.0%} of {self.answers:,} answers were accepted, "
            f"against {coverage:.0%} where the guarantee was certified. Yours may be wrong more "
            "often, and then the risk can be above its limit; adapt the calibrator on "
            "labelled rows of your own."
        )
