"""What a release stored must open in every later one. Never regenerate `format-*/`.

Each holds a calibrator fitted on simulated rows, and all but the second have a run of a few.
`format-3/portable` was fitted on real ones.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from flowtrust import Assessor, Evidence, Example, Rival
from flowtrust.confidence.folders import load_calibrator, save_calibrator
from flowtrust.confidence.risk import Risk
from flowtrust.confidence.settings import resolve
from flowtrust.pipeline import Pipeline
from flowtrust.record import Record
from flowtrust.runs.store import Run
from flowtrust.text.templates import REMIND_AFTER

HERE = Path(__file__).parent
OWN = Example("Who?", ("Rollo did.",))


def verdicts_of(name, tmp_path, folder=None):
    """The stored rows' verdicts at a risk of 30%."""
    root = shutil.copytree(HERE / name / "run", tmp_path / "run", dirs_exist_ok=True)
    [manifest] = root.glob("*/run.json")
    records = map(
        Record.from_stored, Run(root, json.loads(manifest.read_text())["settings"]).rows()
    )
    calibrator, recipe = resolve(folder or HERE / name / "calibrator")
    pipeline = Pipeline(calibrator, SimpleNamespace(recipe=recipe))
    return [
        pipeline.verdict(replace(OWN, answer=one.check and one.answer), one, Risk(0.3, 0.9), True)
        for one in records
    ]


def test_format_1_gives_its_confidences_but_with_no_scope_asks_to_be_fitted_again(tmp_path):
    verdicts = verdicts_of("format-1", tmp_path)
    # Two of its rows are disputed, and so get half of what the trees give.
    expected = [0.0078 / 2, 0.9977, 0.9951 / 2]
    assert [one.confidence for one in verdicts] == pytest.approx(expected, abs=1e-4)
    assert [one.support for one in verdicts] == ["several", "one", "several"]
    assert verdicts[0].evidence == (Evidence(0, 0, 5, "Rollo", 0.8),)
    assert verdicts[0].rivals == (Rival("Odo", 0.2, 1, True),)
    for one in verdicts:
        assert (one.calibrated, one.certified, one.decision) == (False, False, "abstain")
        assert one.guarantee.endswith("so fit it again.")


def test_format_2_keeps_its_joint_probe():
    calibrator = load_calibrator(HERE / "format-2" / "calibrator")
    rows = [
        SimpleNamespace(
            features={"relevance": x}, readouts={"heads": np.full((2, 3), x)}, disputed=False
        )
        for x in (-1.0, 1.0)
    ]
    assert calibrator.names[-1] == "layers_joint"
    assert calibrator.table(rows)[:, -1] == pytest.approx([-0.7711, 0.4142], abs=1e-4)
    assert calibrator.probabilities(rows) == pytest.approx([0.1039, 0.7838], abs=1e-4)


def test_format_3_keeps_its_checker_but_its_thresholds_are_no_longer_certified(tmp_path):
    verdicts = verdicts_of("format-3", tmp_path)
    assert [one.confidence for one in verdicts] == pytest.approx([0.9954, 0.0066], abs=1e-4)
    assert [one.decision for one in verdicts] == ["accept", "abstain"]
    assert [one.sentences[0].state for one in verdicts] == ["supported", "contradicted"]
    for one in verdicts:
        assert (one.calibrated, one.certified, one.calibrator) == (True, False, "8bb5cee322")
        assert one.guarantee.endswith("fit the calibrator again.")
    calibrator = load_calibrator(HERE / "format-3" / "calibrator")
    assert (calibrator.adapted, calibrator.scope.rows) == ((1, 0.5), {"short": 200})


@pytest.mark.real
@pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning")
def test_a_checker_of_format_3_scores_a_new_answer_as_its_own_release_did():
    assessor = Assessor.from_pretrained(
        "HuggingFaceTB/SmolLM2-135M-Instruct", calibrator=HERE / "format-3" / "portable"
    )
    row = "Can I visit?", "The museum opens at nine. A single ticket costs 14 euros."
    answer = assessor.assess(*row, "The museum opens at nine. A ticket costs 41 euros.", brief=True)
    refusal = assessor.assess(*row, "The passage does not say.", brief=True)
    assert [one.state for one in answer.sentences] == ["supported", "contradicted"]
    found = [*(one.confidence for one in answer.sentences), refusal.confidence]
    assert found == pytest.approx([0.816, 0.024, 0.872], abs=0.01)


def test_format_4_keeps_its_certified_thresholds_and_its_own_adapter(tmp_path):
    verdicts = verdicts_of("format-4", tmp_path)
    assert [one.confidence for one in verdicts] == pytest.approx(
        [0.9880, 0.0116, 0.9606, 0.0335], abs=1e-4
    )
    assert [one.decision for one in verdicts] == ["accept", "abstain"] * 2
    assert all(one.certified and "again" not in one.guarantee for one in verdicts)
    calibrator, recipe = resolve(folder := HERE / "format-4" / "calibrator")
    assert Path(recipe.verifier) == folder.resolve() / "checker" / "verifier"
    assert calibrator.weights == {"model": "0123456789ab"}


@pytest.mark.parametrize("name", ["format-1", "format-3", "format-4"])
def test_saving_it_in_todays_format_changes_no_verdict_and_certifies_nothing_new(name, tmp_path):
    save_calibrator(load_calibrator(HERE / name / "calibrator"), tmp_path / "saved")
    before, after = (
        [(x.confidence, x.calibrated, x.certified) for x in verdicts_of(name, tmp_path, folder)]
        for folder in (None, tmp_path / "saved")
    )
    assert before == after


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_calibrator_without_a_checker_leaves_supplied_answers_to_the_verifier(name):
    calibrator, recipe = resolve(HERE / name / "calibrator")
    assert (recipe.verifier, calibrator.checker.id) == ("auto", resolve()[0].checker.id)


def test_contexts_that_were_fitted_without_the_reminder_leave_the_scope(tmp_path):
    folder = shutil.copytree(HERE / "format-3" / "portable", tmp_path / "copy")
    assert load_calibrator(folder).scope.longest_context["own"] > REMIND_AFTER
    manifest = json.loads((folder / "flowtrust.json").read_text())
    del manifest["recipe"]["remind_after"]
    (folder / "flowtrust.json").write_text(json.dumps(manifest))
    assert load_calibrator(folder).scope.longest_context == {"own": REMIND_AFTER}
