"""A verdict as HTML: the one renderer behind the commands, notebooks and the demo.

Jinja escapes all text. There are no scripts: choosing a word of the answer is a radio button.
"""

from collections.abc import Mapping
from typing import Any, Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined

from flowtrust.report import figures, glossary, marking
from flowtrust.report.advice import advice_of
from flowtrust.report.graph import graph_of
from flowtrust.report.shading import Shading
from flowtrust.report.view import View

__all__ = ["fragment", "page", "percent"]


class Drawable(Protocol):
    """A `Verdict`. It draws itself through this module, which therefore doesn't import it."""

    @property
    def answer(self) -> str: ...
    @property
    def drivers(self) -> Mapping[str, float]: ...
    @property
    def view(self) -> View | None: ...


def fragment(verdict: Drawable, by_risk: Mapping[int, Drawable] | None = None) -> str:
    """An element with its own styles, to put in another page.

    `by_risk` holds the same verdict at several risks, in percent. Each one's advice is then
    included, with a `data-risk`, and is hidden unless it is `verdict` itself.
    """
    view = verdict.view
    shading = None if view is None else Shading(verdict.answer, view)
    return _TEMPLATES.get_template("verdict.html").render(
        verdict=verdict,
        by_risk=by_risk or {},
        advice_of=advice_of,
        view=view,
        shading=shading,
        graph_of=graph_of,
        marked=marking.marked,
        leads=marking.LEADS,
        drivers=[(name, move) for name, move in verdict.drivers.items() if move][:6],
    )


def page(verdict: Drawable, body: str | None = None) -> str:
    """A whole document. `body` is trusted HTML, to use in place of the verdict's fragment."""
    body = fragment(verdict) if body is None else body
    return _TEMPLATES.get_template("page.html").render(verdict=verdict, body=body)


def audit_page(audit: Any, source: str) -> str:
    """A whole document for an `Audit` of the file named `source`."""
    return _TEMPLATES.get_template("audit.html").render(
        audit=audit,
        source=source,
        figures=figures.figures(audit),
        marked=marking.marked,
        leads=marking.LEADS,
    )


def percent(share: float) -> str:
    """Rounded, but never up to certainty."""
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


_TEMPLATES = Environment(
    loader=PackageLoader(__name__, "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"percent": percent, "share": figures.share, "meaning": glossary.meaning}
