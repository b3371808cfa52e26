"""What a visitor can ask for: a check, a removal of evidence, its return, or a graph."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from flowtrust import FlowtrustError

from demo.cuts import Cuts
from demo.service import RISKS, Service, from_form
from demo.shown import Shown

Steps: TypeAlias = Iterator[str | Shown]  # words about the progress, and at last the result

_LOADING = "Loading the models. The first start also downloads them…"


def act(service: Service, shown: Shown | None, request: Mapping[str, Any]) -> Steps:
    """`request` names an `action`, and has the `form`'s texts or the index of a `sentence`."""
    action, sentence = request["action"], request.get("sentence")
    if action == "check":
        yield from _assess(service, request["form"], Cuts(from_form(*request["form"])))
    elif shown is None:
        raise FlowtrustError("The server no longer has this result; press Check again.")
    elif action == "restore":
        yield shown.before or shown
    elif action == "follow":
        yield from _follow(service, shown, request["sentence"])
    else:
        part = shown.verdict if sentence is None else shown.verdict.sentences[sentence]
        before = shown.before or replace(shown, chosen=sentence)
        yield from _assess(
            service, shown.form, shown.cuts.without(part.evidence[0]), before, sentence
        )


def _assess(
    service: Service,
    form: list[str],
    cuts: Cuts,
    before: Shown | None = None,
    chosen: int | None = None,
) -> Steps:
    own = cuts.whole.answer is None
    if not (loading := service.assessor(generator=own)).done():
        yield _LOADING
    models = loading.result().describe()
    yield "Answering…" if own else "Checking…"
    by_risk = service.assess_at(cuts.example, RISKS)
    # The model's own answer may now have other sentences.
    yield Shown(form, cuts, by_risk, models, None if own else chosen, before)


def _follow(service: Service, shown: Shown, sentence: int) -> Steps:
    if not (loading := service.assessor(generator=True)).done():
        yield _LOADING
    loading.result()
    yield "Following the sentence through the layers…"
    view = shown.verdict.following(shown.verdict.sentences[sentence]).view
    if view is None:
        raise FlowtrustError("This sentence's passage is too long to follow through the layers.")
    by_risk = {risk: replace(verdict, view=view) for risk, verdict in shown.by_risk.items()}
    yield replace(shown, by_risk=by_risk, chosen=sentence)
