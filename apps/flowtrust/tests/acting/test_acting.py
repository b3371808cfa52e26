"""Passing, trimming and feedback, on verdicts in which a sentence is false if it says so."""

from dataclasses import replace

import pytest
from flowtrust import Citation, Evidence, FlowtrustError, Sentence, Verdict
from flowtrust.acting import CUT_OFF, guarded, withheld
from flowtrust.text.statements import statements
from hypothesis import given, settings
from hypothesis import strategies as st

SOURCE = Evidence(0, 0, 7, "4 euros", 1.0)


def judged(answer, **fields):
    def state(text):
        if "FALSE" in text:
            return "contradicted"
        return "supported" if "true" in text.lower() else "no_claim"

    sentences = (
        Sentence(one.start, one.end, one.text, (SOURCE,), 0.5, state(one.text))
        for one in statements(answer)
    )
    return Verdict(answer, 0.5, True, (), {}, sentences=tuple(sentences), **fields)


@pytest.mark.parametrize(
    ("answer", "left"),
    [
        ("It is true. It is FALSE. So is true.", "It is true. So is true."),
        ("It is FALSE. It is true.\n", "It is true.\n"),
        ("It is true.\n\nIt is FALSE. So is true.", "It is true.\n\nSo is true."),
        ("It is FALSE.", ""),
        ("- true\n- FALSE\n- true too", "- true\n- true too"),
        ("1. It is FALSE. It is true.\n2. FALSE", "1. It is true."),
        ("- FALSE\n  - true\n- true too", "- true too"),
        ("Prices:\n- FALSE\n\nIt is true.", "It is true."),
        (
            "Allowed:\n- true\n\nFALSE ones:\n- true too\n\nAll true.",
            "Allowed:\n- true\n\nAll true.",
        ),
        ("# A\nIt is FALSE.\n\n# B\nIt is true.", "# B\nIt is true."),
        ("# FALSE\nIt is true.", "It is true."),
        (
            "# A\nIt is true.\n# FALSE\nSo is true.\n# C\nAll true.",
            "# A\nIt is true.\n# C\nAll true.",
        ),
        ("| a | b |\n|---|---|\n| FALSE | 1 |\n| true | 2 |", "| a | b |\n|---|---|\n| true | 2 |"),
        ("It is true.\n\n| a | b |\n|---|---|\n| FALSE | 1 |", "It is true."),
        ("| FALSE | b |\n|---|---|\n| true | 1 |\n\nIt is true.", "It is true."),
        ("Run:\n```sh\nFALSE\n```\nIt is true.", "It is true."),
        ("```sh\ntrue\n```\nIt is FALSE.", "```sh\ntrue\n```"),
        ("```\nFALSE\n```\n\n```py\ntrue\n```", "```py\ntrue\n```"),
        ("**It is true. It is FALSE.** So is true.", "**It is true.** So is true."),
        ("**It is FALSE. It is true.**", "**It is true.**"),
        ("> It is FALSE. It is true.", "> It is true."),
        ("<think>Say FALSE.</think>It is true. It is FALSE.", "It is true."),
    ],
)
def test_trimming_leaves_well_formed_markdown(answer, left):
    assert judged(answer).trimmed() == left


BLOCKS = ["It is {}.", "It is true. So is {}.", "- {}", "  - {}", "# {}", "{}:", "```\n{}\n```"]
LINES = st.tuples(
    st.sampled_from([*BLOCKS, "| a |\n|---|\n| {} |"]),
    st.sampled_from(["true", "FALSE", "Note"]),
    st.sampled_from(["\n", "\n\n"]),
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(LINES, min_size=1, max_size=6))
def test_what_is_withheld_is_what_trimming_removes(lines):
    verdict = judged("".join(block.format(word) + space for block, word, space in lines))
    left, gone = verdict.trimmed(), withheld(verdict, "trim")
    assert "FALSE" not in left
    assert left.count("```") % 2 == 0
    assert left.count("true") == sum("true" in x.text for x in verdict.sentences if x not in gone)
    assert bool(gone) == bool(withheld(verdict, "block")) == (left != verdict.answer)


def test_what_passes():
    sound = judged("It is true.")
    [sentence] = sound.sentences
    assert sound.passes
    assert judged("Hello.", decision="abstain").passes
    assert not replace(sound, decision="abstain").passes
    assert not judged("It is true. It is FALSE.", decision="accept").passes
    assert not Verdict("", 0.0, False, (), {}).passes
    for fault in {"disputed_by": SOURCE}, {"citations": (Citation(0, 1, "[7]", None, False),)}:
        assert replace(sound, sentences=(replace(sentence, **fault),)).trimmed() == ""
    assert judged("It is true. It is true if", caveats=(CUT_OFF,)).trimmed() == "It is true."


def test_feedback_quotes_each_bad_sentence_and_its_source():
    assert judged("It is true.").feedback() == ""
    advice = judged("It is true. It is FALSE.").feedback()
    assert '- "It is FALSE." is contradicted. The source says: "4 euros"' in advice
    assert "It is true" not in advice


@pytest.mark.parametrize(("tries", "calls", "passed"), [(1, 1, False), (2, 2, True), (5, 2, True)])
def test_a_writer_is_asked_again_until_its_answer_passes(tries, calls, passed):
    heard = []

    def write(advice):
        heard.append(advice)
        return "It is true." if advice else "It is FALSE."

    assert guarded(write, judged, tries).passes == passed
    assert heard == ["", judged("It is FALSE.").feedback()][:calls]


def test_a_writer_must_write_and_get_a_try():
    with pytest.raises(FlowtrustError, match="must return text"):
        guarded(lambda _: None, judged, 2)
    with pytest.raises(FlowtrustError, match="from 1 up"):
        guarded(str, judged, 0)
