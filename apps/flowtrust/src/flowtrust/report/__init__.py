"""A verdict as HTML: the one renderer behind the commands, notebooks and the demo.

Jinja escapes all text. There are no scripts: choosing a sentence or a word is a radio button.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined

from flowtrust.example import Example
from flowtrust.report import figures, glossary, marking
from flowtrust.report.advice import advice_of
from flowtrust.report.excerpting import direction, excerpts
from flowtrust.report.figures import percent
from flowtrust.report.formatting import formatted, unstarred
from flowtrust.report.graph import graph_of
from flowtrust.report.marking import weakest
from flowtrust.report.shading import Shading
from flowtrust.report.view import View

__all__ = ["direction", "excerpts", "fragment", "page", "percent", "weakest"]


class Drawable(Protocol):
    """A `Verdict`. It draws itself through this module, which therefore doesn't import it."""

    @property
    def answer(self) -> str: ...
    @property
    def drivers(self) -> Mapping[str, float]: ...
    @property
    def sentences(self) -> Sequence[Any]: ...
    @property
    def view(self) -> View | None: ...
    @property
    def example(self) -> Example | None: ...


def fragment(
    verdict: Drawable,
    by_risk: Mapping[int, Drawable] | None = None,
    chosen: int | None = None,
    tools: Mapping[int | str, str] | None = None,
) -> str:
    """An element with its own styles, to put in another page.

    Args:
        by_risk: The same verdict at several risks, in percent. Each one's advice then has a
            `data-risk`, and the page must hide all but one.
        chosen: The sentence to begin with. By default, the one that was traced, or the weakest.
        tools: Trusted HTML to put beside a sentence, by its index, or the "answer" or "trimmed".
    """
    view, sentences = verdict.view, verdict.sentences
    traced = next(
        (at for at, one in enumerate(sentences) if view and one.start == view.start), None
    )
    if chosen is None and sentences:
        chosen = weakest(sentences) if traced is None else traced
    text = verdict.answer if traced is None else sentences[traced].text
    return _TEMPLATES.get_template("verdict.html").render(
        verdict=verdict,
        by_risk=by_risk or {},
        example=verdict.example or (view and view.prompt.example),
        chosen=chosen,
        tools=tools or {},
        view=view,
        shading=view and Shading(text, view),
        drivers=[(name, move) for name, move in verdict.drivers.items() if move][:6],
    )


def page(verdict: Drawable, body: str | None = None) -> str:
    """A whole document. `body` is trusted HTML, to use in place of the verdict's fragment."""
    body = fragment(verdict) if body is None else body
    return _TEMPLATES.get_template("page.html").render(verdict=verdict, body=body)


def audit_page(audit: Any, source: str) -> str:
    """A whole document for an `Audit` of the file named `source`."""
    return _TEMPLATES.get_template("audit.html").render(
        audit=audit, source=source, figures=figures.figures(audit)
    )


_TEMPLATES = Environment(
    loader=PackageLoader(__name__, "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"percent": percent, "share": figures.share, "meaning": glossary.meaning}
_TEMPLATES.filters |= {"direction": direction, "look": marking.look, "place": marking.place}
_TEMPLATES.filters |= {"unstarred": unstarred}
_TEMPLATES.globals |= {"advice_of": advice_of, "graph_of": graph_of, "leads": marking.LEADS}
_TEMPLATES.globals |= {"excerpts": excerpts, "formatted": formatted, "sources": marking.sources}
