"""What one visitor is looking at, and its HTML."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from flowtrust import Verdict, report

from demo.cuts import Cuts
from demo.fragments import fragment
from demo.service import DEFAULT_RISK


@dataclass(frozen=True)
class Shown:
    """A result at every risk that the page offers, so that the browser can switch between them.

    Attributes:
        form: The texts in the form that it is the result for.
        before: Once evidence has been removed, the result from before the first removal.
    """

    form: tuple[str, str, str]
    cuts: Cuts
    by_risk: Mapping[int, Verdict]
    model: str
    before: "Shown | None" = None

    @property
    def verdict(self) -> Verdict:
        return self.by_risk[DEFAULT_RISK]

    @property
    def traceable(self) -> bool:
        """Whether only the sentences were checked, and the flow could be followed too."""
        return self.verdict.support is None and bool(self.cuts.whole.question)

    def html(self) -> str:
        change = fragment("change", self) if self.before else ""
        body = change + report.fragment(self.verdict, self.by_risk)
        saved = report.page(self.verdict, body + fragment("origin", self, date.today()))
        return fragment("asked", self.form) + body + fragment("download", saved)
