"""An own answer that the passages dispute is never accepted, and that rule is what is certified."""

from dataclasses import replace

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
from flowtrust.generated import recording, summary
from flowtrust.recipe import Detail, Recipe
from flowtrust.record import Record
from flowtrust.verdict import Rival

PASSAGES = ("Rollo founded it.", "Odo founded it.")


def test_a_disputed_answer_counts_as_never_accepted(monkeypatch):
    records = [Record("Rollo", {}, {}, (), (), True, disputed=one) for one in (True, False)]
    rows = [Labelled(one, True, "group") for one in records]
    supplied = Traits.of(Example("Who?", PASSAGES, answer="Rollo"))
    rows.append(Labelled(records[-1], True, "group", traits=supplied))  # the trees won't judge it
    monkeypatch.setattr(Calibrator, "probabilities", lambda _, some: np.full(len(some), 0.9))
    certified = certified_on(Calibrator(Recipe(), (), {}, None), [], rows)
    assert [probability for probability, _ in certified.held_out] == [0, 0.9]


@pytest.mark.usefixtures("short_answers")
@pytest.mark.parametrize("brief", [False, True])
def test_a_dispute_halves_the_confidence_and_bars_the_answer(assessor, monkeypatch, brief):
    """A random model backs nothing, so the test says whether the passages disagree."""

    def verdict(disputed):
        monkeypatch.setattr(recording, "with_disputes", lambda x, *_: replace(x, disputed=disputed))
        return assessor.assess("Who founded it?", PASSAGES, max_risk=0.5, brief=brief)

    monkeypatch.setattr(summary, "rivals_of", lambda *_: (Rival("Odo", 0.4, 1, False),))
    monkeypatch.setattr(Guarantee, "accepts", lambda *_, **__: True)
    disputed, plain = verdict(True), verdict(False)
    assert (disputed.decision, disputed.caveats) == ("abstain", (DISPUTED,))
    assert plain.decision == "accept"
    assert disputed.confidence == pytest.approx(plain.confidence / 2, abs=1e-4)


@pytest.mark.parametrize("brief", [False, True])
def test_the_verifier_scores_an_answer_only_for_a_calibrator_that_reads_it(fitted, brief):
    reads = load_calibrator(fitted.folder)
    earlier = replace(reads, scalars=tuple(x for x in reads.scalars if x != "verifier_odds"))
    assert [Detail.VERIFIER in one.detail(brief) for one in (reads, earlier)] == [True, False]
