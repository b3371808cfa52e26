from flowtrust.text.passages import in_parts, units_of
from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = st.sampled_from(["word ", "End. ", "\r\n", "x" * 200, "a, ", "東京。"]) | st.text(
    max_size=3
)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.lists(PIECES, max_size=30).map("".join), max_size=3))
def test_no_character_of_the_passages_is_dropped_and_every_part_fits(passages):
    units = units_of(passages)
    read = {"".join(u.text for u in units if u.passage == at) for at in range(len(passages))}
    squeezed = [{"".join(text.split()) for text in texts} - {""} for texts in (read, passages)]
    assert squeezed[0] == squeezed[1]
    parts = in_parts(units, len, 500)
    assert [unit for part in parts for unit in part.units] == units
    for part in parts:
        assert len(part.text) <= 500
        for unit, (start, end) in zip(part.units, part.spans, strict=True):
            assert part.text[start:end] == passages[unit.passage][unit.start :][: len(unit.text)]


def test_a_title_is_read_above_its_passage():
    [part] = in_parts(units_of(["It opened.", "Bee"], ["Vell  dam", None]), len, 99)
    assert part.text == "Bee\n\nVell dam\nIt opened."


def test_a_title_with_no_text_is_no_passage():
    assert units_of([" "], ["A ticket costs 41 euros"]) == []
