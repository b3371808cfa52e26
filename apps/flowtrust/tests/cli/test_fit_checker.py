import json
from dataclasses import replace

import pytest
from flowtrust import Assessor
from flowtrust.runs import tuning
from verifier import Base, Verifier, revision_of

NAMES = "Rollo", "Emma", "Odo", "Gunnor", "Tancred"


def row(at, wrong=False, **more):
    name = NAMES[at % 5]
    answer = f"The {'river' if wrong else 'mill'} is the work of {name} and others."
    context = f"The mill is the work of {name} and others, in town {at}."
    return {"context": context, "answer": answer, "correct": not wrong} | more


@pytest.fixture
def fit(flowtrust, tmp_path):
    def run(rows, *options):
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return flowtrust("fit", tmp_path / "rows.jsonl", "--out", tmp_path / "out", *options)

    return run


def test_rows_that_were_drawn_certify_though_they_are_few_and_all_right(fit, checking, tmp_path):
    rows = [row(at, use="certify" if at < 22 else "learn") for at in range(33)]
    done = fit(rows, "--calibrator", checking.folder)
    assert done.status == 0, done.err
    assessor = Assessor.from_pretrained(None, calibrator=tmp_path / "out")
    right, wrong = assessor.assess_many([row(99), row(99, wrong=True)], max_risk=0.1)
    assert (right.decision, right.certified, wrong.decision) == ("accept", True, "abstain")
    assert right.grounds.rows == 22


def test_a_group_with_a_row_to_learn_from_never_certifies(fit, checking):
    rows = [row(at, use=use) for at in range(20) for use in ("certify", "learn")]
    assert "so none can certify" in fit(rows, "--calibrator", checking.folder).err


def test_a_verifier_that_ranks_badly_is_tuned_and_kept_in_the_calibrator(
    fit, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(tuning, "_SCHEDULE", replace(tuning._SCHEDULE, rate=0.05))
    monkeypatch.setattr("flowtrust.checking.verifying._PER_NEW_WORDS", 0)  # or words would tell
    Verifier(Base.read(type(tmp_path)(tiny["verifier"]))).save(tmp_path / "untuned")
    rows = [row(at // 2, wrong=at % 2) for at in range(160)]
    done = fit(rows, "--verifier", tmp_path / "untuned")
    assert "to 1.000, so it is tuned." in done.out, done.out + done.err
    (tmp_path / "out.run").rename(tmp_path / "gone")
    assessor = Assessor.from_pretrained(None, calibrator=tmp_path / "out")
    assert revision_of(assessor.describe()["verifier"]) != revision_of(tmp_path / "untuned")
    right, wrong = assessor.assess_many([row(99), row(99, wrong=True)], max_risk=0.2)
    assert (right.decision, right.certified, wrong.decision) == ("accept", True, "abstain")


def test_one_that_gains_nothing_is_left_as_it_was(checking, tiny):
    assert "from 1.000 to 1.000, so it is left as it was." in checking.report
    assert revision_of(checking.folder / "checker" / "verifier") == revision_of(tiny["verifier"])
