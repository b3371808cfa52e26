import pytest
from verifier import Labelled, Pair, Verifier, revision_of
from verifier.training import Schedule

COLOURS = "red", "blue"
ROWS = [
    Labelled(
        Pair(f"The gate is {fact}.", f"The gate is {said}."),
        ("supported",) if fact == said else ("contradicted",),
        wrong=() if fact == said else ((12, 12 + len(said)),),
        evidence=((12, 12 + len(fact)),),
    )
    for fact in COLOURS
    for said in COLOURS
]
PAIRS, SCHEDULE = [row.pair for row in ROWS], Schedule(rate=0.02, batch=4, warmup=2)


def odds(verifier):
    return [one.odds for one in verifier.verify(PAIRS)]


@pytest.fixture(scope="module")
def tuned(untuned):
    return untuned.fit(ROWS * 50, SCHEDULE)


def test_it_learns_the_state_the_wrong_word_and_the_evidence(tuned):
    found = tuned.verify(PAIRS)
    assert [(one.state,) for one in found] == [row.states for row in ROWS]
    for words in found[1].words, found[1].evidence:
        assert words.spans[words.scores.argmax()][0] == 12


def test_the_one_that_it_started_from_is_left_alone_and_no_rows_change_nothing(untuned, tuned):
    before = odds(tuned)
    assert odds(tuned.fit([])) == pytest.approx(before, abs=1e-4)
    tuned.fit(ROWS * 3, SCHEDULE)
    assert odds(tuned) == before != odds(untuned)


def test_it_is_saved_whole_and_its_revision_follows_its_weights(untuned, tuned, tmp_path):
    tuned.save(tmp_path / "tuned")
    untuned.save(tmp_path / "untuned")
    assert odds(Verifier.from_pretrained(tmp_path / "tuned", dtype=tuned.dtype)) == odds(tuned)
    assert revision_of(tmp_path / "tuned") != revision_of(tmp_path / "untuned")


def test_a_run_that_was_stopped_goes_on_to_the_same_result(untuned, tuned, tmp_path):
    file, steps = tmp_path / "checkpoint.pt", []

    def stop(step, *_):
        if step == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        untuned.fit(ROWS * 50, SCHEDULE, checkpoint=file, report=stop)
    with pytest.raises(ValueError, match="is from other rows or settings"):
        untuned.fit(ROWS * 49, SCHEDULE, checkpoint=file)
    resumed = untuned.fit(
        ROWS * 50, SCHEDULE, checkpoint=file, report=lambda step, *_: steps.append(step)
    )
    assert steps == list(range(21, 51))
    assert odds(resumed) == pytest.approx(odds(tuned), abs=1e-3)


def test_a_state_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="must be some of supported"):
        Labelled(PAIRS[0], ("true",))
