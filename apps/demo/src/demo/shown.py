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
        models: What `Assessor.describe` gives.
        chosen: The index of the sentence that the visitor last acted on.
        before: Once evidence has been removed, the result from before the first removal.
    """

    form: list[str]
    cuts: Cuts
    by_risk: Mapping[int, Verdict]
    models: Mapping[str, str | None]
    chosen: int | None = None
    before: "Shown | None" = None

    @property
    def verdict(self) -> Verdict:
        return self.by_risk[DEFAULT_RISK]

    def html(self, request: int) -> str:
        """The result with its buttons, and the report to save, which has none."""
        verdict = self.verdict
        tools: dict[int | str, str] = {
            at: fragment("tools", sentence.evidence, at, verdict.follow is not None)
            for at, sentence in enumerate(verdict.sentences)
        }
        tools["answer"] = fragment("tools", verdict.evidence, "", False)
        tools["trimmed"] = fragment("copy", verdict.trimmed())
        saved = self._body(None) + fragment("origin", self, date.today())
        download = fragment("download", report.page(verdict, saved))
        return fragment("asked", self.form, request) + self._body(tools) + download

    def _body(self, tools: Mapping[int | str, str] | None) -> str:
        change = fragment("change", self, tools is not None) if self.before else ""
        return change + report.fragment(self.verdict, self.by_risk, self.chosen, tools)
