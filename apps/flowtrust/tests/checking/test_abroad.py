"""Answers that are not in English: which verifier reads them, and what it is given."""

import json
from dataclasses import replace

import numpy as np
import pytest
from flowtrust import Assessor, Example, migrate
from flowtrust.checking.pairing import paired
from flowtrust.checking.standalone import Thread
from flowtrust.checking.verifying import Verifying
from flowtrust.choosing import AUTO, verifier_for
from flowtrust.confidence.folders import load_calibrator, shipped_checker
from flowtrust.confidence.scope import Scope, Traits
from flowtrust.models.loading import Models
from flowtrust.sources.library import Library
from flowtrust.sources.quantities import with_english_numbers
from flowtrust.sources.splitting import units_of
from flowtrust.text.statements import statements
from verifier import Verifier

MILL = "The mill opens at nine, and Odo built it on the river."
GERMAN = "Die Mühle wurde von Odo gebaut und ist ab neun Uhr für alle Besucher geöffnet."
THOUGHTS = "<think>用户问磨坊什么时候开门，文档里说是九点。</think>"


def pairs(question, passages, answer, embed=None):
    example = Example(question, tuple(passages), answer=answer)
    thread, library = Thread(example), Library(passages, embed=embed)
    return [paired(thread.read(one), library)[0] for one in statements(answer)]


@pytest.fixture
def used(tiny, monkeypatch):
    """The names of the verifiers that are asked for. The tiny one stands in for each."""
    names, verifier = [], Verifier.from_pretrained(tiny["verifier"])
    monkeypatch.setattr(Models, "verifier", lambda _, name: names.append(name) or verifier)
    return names


@pytest.mark.parametrize(
    ("question", "passage", "answer", "name"),
    [
        ("When does it open?", MILL, "It opens at nine.", "large"),
        ("When does it open?", MILL, f"{THOUGHTS}It opens at nine.", "large"),
        ("When does it open?", MILL, f"OK! {GERMAN} Thanks for asking.", "multilingual"),
        ("When does it open?", GERMAN, "It opens at nine.", "multilingual"),
        ("磨坊几点开门？", MILL, "9", "multilingual"),
    ],
)
def test_one_verifier_and_its_own_checker_read_a_whole_answer(
    used, question, passage, answer, name
):
    verdict = Assessor.from_pretrained().assess(question, passage, answer)
    assert (set(used), verdict.calibrator) == ({name}, shipped_checker(name).id)


def test_a_verifier_that_was_named_reads_every_language(used):
    verdict = Assessor.from_pretrained(verifier="base").assess(None, GERMAN, GERMAN)
    assert (set(used), verdict.calibrated) == ({"base"}, False)
    assert "in English, and this seems to be in German" in verdict.caveats[0]


@pytest.mark.parametrize("opening", ["", "Odo, 9. "])
def test_a_stream_that_turns_out_to_be_german_ends_as_the_whole_answer_does(used, opening):
    assessor, answer = Assessor.from_pretrained(), f"{opening}{GERMAN} {GERMAN}"
    with assessor.stream("When does it open?", MILL) as stream:
        early = [sentence for letter in answer for sentence in stream.feed(letter)]
        verdict = stream.finish()
    whole = assessor.assess("When does it open?", MILL, answer, brief=True)
    assert verdict.calibrator == whole.calibrator == shipped_checker("multilingual").id
    assert verdict.confidence == pytest.approx(whole.confidence)
    assert opening or early[0].confidence == pytest.approx(whole.sentences[0].confidence)


def test_a_few_stray_rows_do_not_decide_the_verifier_of_many():
    english, german = (Example("", (text,), answer=text) for text in (MILL, GERMAN))
    assert verifier_for(AUTO, [english] * 19 + [german]) == "large"
    assert verifier_for(AUTO, [english] * 8 + [german] * 2) == "multilingual"


def test_fit_calibrates_the_verifier_of_its_rows_language(used, flowtrust, tmp_path):
    rows = [
        {"context": f"{GERMAN} Haus {at}.", "answer": GERMAN.replace("Odo", name), "correct": right}
        for at in range(12)
        for name, right in (("Odo", True), ("Emma", False))
    ]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert not flowtrust("fit", file, "--out", tmp_path / "mine").status
    checker = load_calibrator(tmp_path / "mine").checker
    assert checker.revision == shipped_checker("multilingual").revision
    assert (set(used), checker.scope.languages) == ({"multilingual"}, ("German",))


def test_a_question_in_a_language_that_was_not_measured_is_out_of_scope():
    example = Example("Milloin mylly on avoinna kesällä ja syksyllä?", (MILL,), answer="9")
    traits = Traits.of(example)
    scope = Scope.of([replace(traits, languages=frozenset(["English"]))] * 100, "float32")
    assert scope.caveats(traits, "float32")[0].endswith("seems to be in Finnish.")


def test_a_stored_scope_that_names_a_script_keeps_its_languages():
    stored = migrate.checker({"scope": {"languages": ["English", "the Han script"]}})
    assert stored["scope"]["languages"] == ["English", "Chinese", "Japanese"]


def test_a_chinese_sentence_is_no_short_answer_for_having_no_spaces():
    answer = "磨坊每天早上九点准时开门迎接游客。门票四元。"
    first, second = pairs("磨坊几点开门？", ["磨坊九点开门。"], answer)
    assert (first.claim, second.claim) == ("磨坊每天早上九点准时开门迎接游客.", "门票四元.")
    assert first.claim in second.context
    assert pairs("磨坊几点开门？", ["磨坊九点开门。"], "九点。")[0].claim == "磨坊几点开门? 九点."


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("1.200,50 € oder 3,2 kg", "€1200.50 oder 3.2 kg"),
        ("1\u202f200\u00a0€ à 14:30", "€1200 à 14:30"),
        ("١٢٫٥ درهم", "12.5 درهم"),
        ("共４８元", "共 48 元"),
        ("$1,200.50 and 0.125", "$1,200.50 and 0.125"),
    ],
)
def test_numbers_are_read_as_their_language_writes_them(text, plain):
    assert with_english_numbers(text) == plain


def test_a_sum_with_decimal_commas_is_worked_out_only_if_it_is_right():
    source = ["Der Eintritt kostet 3,20 € und ist für alle gleich. Ein Plan kostet 1,10 €."]
    right, wrong = (pairs("", source, f"Das sind zusammen {x} €.")[0] for x in ("4,30", "4,90"))
    assert right.source.endswith("€3.20 + €1.10 = €4.30.")
    assert "Worked out" not in wrong.source


@pytest.mark.parametrize(
    ("passage", "count"),
    [
        ("Wir öffnen am 3. Oktober, z. B. für Gruppen. Danach ist zu.", 2),
        ("I am 30. She is 31.", 2),
        ("九点开门。\n五点关门。", 2),
    ],
)
def test_a_source_is_cut_where_its_sentences_end(passage, count):
    units = units_of(passage)
    assert (len(units), {one.scope for one in units}) == (count, {""})


def test_a_source_that_shares_no_word_is_found_by_its_meaning():
    passages = [f"Aisle {at} of the shop holds nothing but tins of beans." for at in range(40)]
    passages.append("The mill is shut on Mondays, which is when its great stones are dressed.")

    def embed(texts):
        return np.eye(2)[[int("mill" in text or "磨坊" in text) for text in texts]]

    row = "", passages, "磨坊周一不开门。"
    assert "mill" not in pairs(*row)[0].source
    assert "The mill is shut" in pairs(*row, embed)[0].source


def test_english_and_short_sources_need_no_embedding():
    assert pairs("", [MILL * 30], "It opens at nine.", pytest.fail)
    assert pairs("", [MILL], GERMAN, pytest.fail)


def test_new_words_count_against_an_answer_only_in_its_passages_language(tiny, monkeypatch):
    verifier = Verifier.from_pretrained(tiny["verifier"])
    verify, sure = verifier.verify, np.array([5.0, 0, 0, 0])
    monkeypatch.setattr(verifier, "verify", lambda x: [replace(y, logits=sure) for y in verify(x)])

    def odds(passage):
        example = Example("", (passage,), answer=GERMAN)
        [claim] = Verifying(verifier, example, Library([passage])).read(statements(GERMAN))
        return claim.reading.odds

    unlike = "Der Hafen ist im Winter nicht in Betrieb, und die Fähre fährt dann nicht."
    assert odds(GERMAN) > odds(MILL) > odds(unlike) + 0.5
