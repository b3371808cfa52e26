import json

import pytest
from flowtrust.sources.library import Library, terms_of
from flowtrust.sources.splitting import units_of
from hypothesis import given, settings
from hypothesis import strategies as st


def read(passage, title=""):
    return [(unit.scope, unit.text) for unit in units_of(passage, title)]


@pytest.mark.parametrize(
    "table",
    [
        "| Plan | Seats | Price |\n|---|---|---|\n| Solo | 1 | 9 |\n| Team | 5 | 30 |",
        "Plan | Seats | Price\r\nSolo | 1 | 9\r\nTeam | 5 | 30",
        "Plan,Seats,Price\nSolo,1,9\nTeam,5,30",
        'Plan;Seats;Price\nSolo;1;9\n"Team";5;30',
        "Plan\tSeats\tPrice\nSolo\t1\t9\nTeam\t5\t30",
    ],
)
def test_a_row_keeps_its_header_and_its_heading(table):
    passage = f"## Prices\n{table}\n\nAsk us."
    *_, row, after = units_of(passage)
    assert (row.scope, row.text) == ("Prices", "Plan: Team; Seats: 5; Price: 30")
    assert passage[row.start : row.end] == table.splitlines()[-1]
    assert after.text == "Ask us."


def test_prose_with_commas_is_no_table():
    lines = "We sell tea, cake, and jam.", "Mugs, pots, and trays too.", "Come, sit, and stay."
    assert [text for _, text in read("\n".join(lines))] == list(lines)


@pytest.mark.parametrize("write", [json.dumps, repr, lambda x: json.dumps(x, indent=2)])
def test_a_nested_value_keeps_its_parent_keys_and_its_records_name(write):
    shops = [{"name": "Zoë's", "parking": {"valetService": False, "lot": None}, "tags": []}]
    assert read(write({"shops": shops})) == [
        ("shops, item 1", "name: Zoë's"),
        ("shops, item 1, name: Zoë's, parking", "valet Service: no; lot: unknown"),
        ("shops, item 1, name: Zoë's", "tags: none"),
    ]


def test_a_long_escaped_string_is_read_as_text_and_points_into_the_json():
    passage = json.dumps({"review": "Très bon 🙂.\n" * 20 + "The soup was cold."})
    first, *_, last = units_of(passage)
    assert (first.scope, first.text) == ("review", "Très bon 🙂.")
    assert passage[last.start : last.end] == "The soup was cold."


def test_a_record_may_follow_words_and_be_cut_short():
    found = read('refund(order=7) returned {"ok": false, "error": "card expi')
    assert ("refund(order=7) returned", "ok: no") in found
    assert "card expi" in found[-1][1]


def test_a_unit_keeps_its_title_lead_in_parent_key_or_speaker():
    assert read("Not covered:\n- Floods\n- Theft\nCall us.", "Policy")[2:] == [
        ("Policy, Not covered", "Theft"),
        ("Policy", "Call us."),
    ]
    assert read("db:\n  replica:\n    port: 5433")[-1] == ("db, replica", "port: 5433")
    assert read("Mira: I was away. I never signed it.")[-1] == ("Mira", "I never signed it.")


def test_a_wrapped_sentence_is_one_unit():
    text = "Members who have paid their fee by the first of March may\nnot be turned away."
    assert read(text) == [("", text.replace("\n", " "))]


PIECES = [
    '{"a": ',
    '"x"',
    "[",
    "]",
    "}",
    ",",
    "|",
    "\n",
    "\r",
    "# ",
    "- ",
    "'",
    "\\",
    " ",
    "é",
    ":",
]


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_gives_units_within_it(passage):
    library = Library([passage])
    assert all(0 <= unit.start <= unit.end <= len(passage) for unit in library.units)
    premise = library.premise(library.choose({"x": 1}, 500))
    assert all(
        premise.text[at:].startswith(unit.text.strip())
        for _, unit, at in premise.placed
        if unit.text[:1].strip()
    )


def test_the_row_that_matters_is_found_in_a_long_table():
    rows = "\n".join(f"| part-{n} | {n % 17} | shelf {n % 5} |" for n in range(3000))
    library = Library([f"| Part | Stock | Place |\n|---|---|---|\n{rows}"])
    chosen = library.choose(dict.fromkeys(terms_of("We have 4 of part-2214 in stock."), 1), 300)
    premise = library.premise(chosen).text
    assert "Part: part-2214; Stock: 4; Place: shelf 4" in premise
    assert len(premise) <= 300


@pytest.mark.parametrize(
    ("hours", "read"),
    [
        ("10:0-19:30", "10:0-19:30 (10 am to 7:30 pm)"),
        ("12:00-24:00", "12:00-24:00 (12 pm to 12 am)"),
        ("9:00-5:00", "9:00-5:00"),
    ],
)
def test_opening_hours_get_am_and_pm_unless_they_may_be_on_either_clock(hours, read):
    assert [unit.text for unit in units_of(f'{{"mon": "{hours}"}}', "")] == [f"mon: {read}"]
