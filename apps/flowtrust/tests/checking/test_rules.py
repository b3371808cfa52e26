"""What is made of the verifier's findings. The tests say what it finds."""

from dataclasses import replace

import numpy as np
import pytest
from flowtrust import FlowtrustError
from verifier import STATES, Verifier

QUESTION = "Who founded town 3?"
TOWN = "Gunnor founded town 3 beside the old mill."


@pytest.fixture
def finding(monkeypatch):
    """Takes a function from a pair to its state. Gives the list of the pairs that were read."""
    verify, read = Verifier.verify, []

    def install(state_of):
        def scripted(self, pairs):
            read.extend(pairs)
            logits = (8.0 * (np.array(STATES) == state_of(pair)) for pair in pairs)
            return [replace(one, logits=next(logits)) for one in verify(self, pairs)]

        monkeypatch.setattr(Verifier, "verify", scripted)
        return read

    return install


def test_a_courtesy_changes_neither_the_confidence_nor_the_decision(checker, finding):
    finding(lambda pair: "supported" if "Gunnor" in pair.claim else "no_claim")
    bare, polite, empty = (
        checker.assess(QUESTION, TOWN, answer, max_risk=0.3)
        for answer in ("Gunnor.", "Good question! Gunnor. Anything else?", "Good question!")
    )
    assert [one.state for one in polite.sentences] == ["no_claim", "supported", "no_claim"]
    assert (polite.confidence, polite.decision) == (bare.confidence, "accept")
    assert (empty.confidence, empty.decision) == (0, "abstain")


@pytest.mark.parametrize(
    "answer",
    [
        "# Odo built it\nGunnor.",
        "Gunnor. Did you know that Odo built it?",
        "Gunnor. Would you like the route to Odo's castle?",
        "Gunnor. I can't say why Odo built it.",
    ],
)
def test_every_statement_is_read_whatever_it_looks_like(checker, finding, answer):
    finding(lambda pair: "unsupported" if "Odo" in pair.claim else "supported")
    verdict = checker.assess(QUESTION, TOWN, answer, max_risk=0.4)
    assert [("Odo" in x.text) == (x.state == "unsupported") for x in verdict.sentences] == [1, 1]
    assert (verdict.decision, verdict.passes) == ("abstain", False)


@pytest.mark.parametrize("nothing", [[], "", [" "]])
def test_where_nothing_was_retrieved_only_a_refusal_is_right(checker, finding, nothing):
    finding(lambda _: "supported")
    claim, refusal = (
        checker.assess(QUESTION, nothing, answer, max_risk=0.1)
        for answer in ("Gunnor", "The documents don't say.")
    )
    assert (claim.confidence, claim.decision, claim.support) == (0, "abstain", "none")
    assert (refusal.confidence, refusal.decision) == (1, "accept")


def test_a_link_must_be_in_the_sources_whole(checker, finding):
    finding(lambda _: "supported")
    passage = f"{TOWN} See https://example.org/towns/3 for more."
    real, invented = (
        checker.assess(None, passage, f"Gunnor founded [town 3](https://example.org/{path}).")
        for path in ("towns/3", "towns/31")
    )
    assert (real.sentences[0].state, invented.sentences[0].state) == ("supported", "unsupported")
    assert "towns/31" in invented.sentences[0].doubtful[0].text


def test_the_question_and_the_last_turns_help_to_read_but_are_no_source(checker, finding):
    read = finding(lambda _: "supported")
    turns = [{"role": "user", "content": "Who founded town 2?"}, {"role": "ai", "content": "Odo"}]
    checker.assess("And town 3?", TOWN, "It was founded by Gunnor, long ago.", history=turns)
    [pair] = read
    assert pair.source == TOWN
    assert "Who founded town 2? Odo And town 3?" in pair.context


def test_a_passage_that_says_otherwise_disputes_a_supported_sentence(checker, finding):
    finding(lambda pair: "contradicted" if "Odo" in pair.source else "supported")
    passages = [TOWN, TOWN.replace("Gunnor", "Odo")]
    verdict = checker.assess(QUESTION, passages, TOWN, max_risk=0.4)
    [sentence] = verdict.sentences
    assert (sentence.evidence[0].passage, sentence.disputed_by.passage) == (0, 1)
    assert (verdict.decision, verdict.support) == ("abstain", "several")


def test_too_many_statements_are_refused_before_any_is_read(checker, finding):
    read = finding(lambda _: "supported")
    with pytest.raises(FlowtrustError, match="2,001 statements; the limit is 2,000"):
        checker.assess(QUESTION, TOWN, "- a\n" * 2001)
    assert not read
