"""An own answer that the passages dispute is never accepted, and that rule is what is certified."""

import numpy as np
import pytest
from calibrate import Guarantee
from flowtrust import Example
from flowtrust.confidence.folders import load_calibrator
from flowtrust.confidence.scope import Traits
from flowtrust.confidence.trees.barring import DISPUTED
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.confidence.trees.fitting import certified_on
from flowtrust.confidence.trees.probes import Labelled
from flowtrust.generated import summary
from flowtrust.recipe import Recipe
from flowtrust.record import Record
from flowtrust.tracing import answerer
from flowtrust.verdict import Rival

PASSAGES = ("Rollo founded it.", "Odo founded it.")
BACKED, UNBACKED = Rival("Odo", 0.4, 1, True), Rival("Odo", 0.4, None, False)


def record(grounded, *rivals):
    return Record("Rollo", {}, {}, (), rivals, grounded)


def test_two_answers_must_be_in_the_passages_and_need_not_include_the_models(monkeypatch):
    records = record(True, BACKED), record(False, BACKED, BACKED)
    records += record(True, UNBACKED), record(False, BACKED)
    assert [one.disputed for one in records] == [True, True, False, False]
    rows = [Labelled(one, True, "group") for one in records]
    supplied = Traits.of(Example("Who?", PASSAGES, answer="Rollo"))
    rows.append(Labelled(records[-1], True, "group", traits=supplied))  # the trees won't judge it
    monkeypatch.setattr(Calibrator, "probabilities", lambda _, some: np.full(len(some), 0.9))
    certified = certified_on(Calibrator(Recipe(), (), {}, None), [], rows)
    assert [probability for probability, _ in certified.held_out] == [0, 0, 0.9, 0.9]


@pytest.mark.usefixtures("short_answers")
@pytest.mark.parametrize("brief", [False, True])
def test_a_disputed_answer_is_not_accepted_whatever_its_confidence(assessor, monkeypatch, brief):
    """A random model backs nothing, so here every passage that is asked alone disputes."""
    asked, worth = [], answerer._worth_asking_alone
    monkeypatch.setattr(
        answerer, "_worth_asking_alone", lambda *row: asked.append(1) or worth(*row)
    )
    monkeypatch.setattr(summary, "rivals_of", lambda *_: (BACKED, BACKED) * len(asked))
    monkeypatch.setattr(Guarantee, "accepts", lambda *_, **__: True)
    verdict = assessor.assess("Who founded it?", PASSAGES, max_risk=0.5, brief=brief)
    assert (verdict.decision, verdict.caveats) == ("abstain", (DISPUTED,))


def test_a_brief_verdict_looks_for_disputes_only_if_it_decides(fitted):
    details = [load_calibrator(fitted.folder).detail(True, decides=d) for d in (True, False)]
    assert [one.asks_passages_alone for one in details] == [True, False]
