"""Runs reuse stored records, so a record may change only together with its version."""

import numpy as np
import pytest
import torch
from flowtrust import Example
from flowtrust.checking.record import CHECK_VERSION
from flowtrust.extractor import Extractor
from flowtrust.models.loading import Models
from flowtrust.recipe import Detail, Recipe
from flowtrust.record import RECORD_VERSION

DAM = "The Vell dam was finished in 1962. Its reservoir supplies the town of Marn."
EXAMPLES = [
    Example("When was the Vell dam finished?", (DAM,)),
    Example("Who did not paint the 3 ceilings?", (DAM,)),
    Example("What does it supply?", (DAM,), answer="It supplies Marn. It is 40 metres high."),
    Example("Who owns it?", (DAM,), answer="The passage does not say."),
    Example("When was the Vell dam finished?", (DAM, "The Vell dam was finished in 1975.")),
]
OTHER_PASSAGES = (
    "Work on the Vell dam was finished in 1962, two years late.",
    "The Oster bridge was finished in 1975.",
    "Marn has a market on Fridays.",
)


def in_brief(value):
    """An array is pinned by its size and a few weighted means."""
    if isinstance(value, dict):
        return {name: in_brief(one) for name, one in value.items()}
    if isinstance(value, tuple | list):
        return [*map(in_brief, value)]
    if not isinstance(value, np.ndarray):
        return value
    weights = np.cos(np.outer([0, 1, 2], np.arange(value.size)))
    return [value.size, *(weights @ value.ravel() / np.sqrt(value.size))]


@pytest.fixture(scope="module")
def extractor():
    return Extractor(Models(Recipe("HuggingFaceTB/SmolLM2-135M-Instruct"), "cpu", packed=False))


@pytest.fixture
def in_float32(monkeypatch):
    """So that a verifier finds the same on any processor."""
    monkeypatch.setattr("verifier.model.fastest_dtype", lambda _: torch.float32)
    monkeypatch.setenv("FLOWTRUST_PACK", "0")


@pytest.mark.usefixtures("in_float32")
def test_checks_are_those_of_their_version(tiny, pinned):
    passages = "Odo built the mill. It opens at nine.", '{"river": {"depth": "forty"}}'
    answers = "Odo built it [1]. It opens at fourteen.", "The river is forty deep.", "I don't know."
    examples = [Example("Who built the mill?", passages, answer=one) for one in answers]
    verifying = Extractor(Models(Recipe(verifier=tiny["verifier"]), "cpu"))
    records = verifying.extract(examples, Detail.CHECK)
    pinned("check", CHECK_VERSION, [record.to_stored()["check"] for record in records])


@pytest.mark.real
def test_the_probes_signals_are_those_of_their_version(extractor, pinned):
    records = extractor.extract(EXAMPLES[2:4], Detail.CHECK)
    pinned("probes", CHECK_VERSION, [in_brief(record.to_stored()["check"]) for record in records])


@pytest.mark.real
@pytest.mark.usefixtures("in_float32")
def test_records_are_those_of_their_version(extractor, pinned):
    records = list(extractor.extract(EXAMPLES, Detail.USUAL | Detail.FLOW_BY_DEPTH))
    assert any(rival.supported for rival in records[-1].rivals)  # so that rule is pinned too
    stored = [record.to_stored() for record in records]
    for one in stored:
        one["relevance"]["spans"] = np.array(one["relevance"]["spans"])
        one["relevance"]["phrases"] = np.array(one["relevance"]["phrases"])
    others = [Example(EXAMPLES[0].question, (DAM, other)) for other in OTHER_PASSAGES]
    disputed = [record.disputed for record in extractor.extract(others, Detail.DISPUTES)]
    pinned("record", RECORD_VERSION, [*map(in_brief, stored), disputed])
