"""What a release stored must open in every later one. Never regenerate `format-*/`.

Each holds a calibrator fitted on simulated rows. The first and third also have a run of a few.
"""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from flowtrust import Evidence, Example, Rival
from flowtrust.confidence.claims.deciding import decide_checked
from flowtrust.confidence.deciding import decide
from flowtrust.confidence.folders import load_calibrator
from flowtrust.confidence.risk import Risk
from flowtrust.confidence.settings import resolve
from flowtrust.runs.store import Run
from flowtrust.signals.record import Record

STORED = Path(__file__).with_name("format-1")


def test_format_1_gives_the_verdicts_that_it_gave_when_it_was_stored(tmp_path):
    root = shutil.copytree(STORED / "run", tmp_path / "run")
    [manifest] = root.glob("*/run.json")
    rows = Run(root, json.loads(manifest.read_text())["settings"]).rows()
    calibrator = load_calibrator(STORED / "calibrator")
    guarantee = calibrator.guarantee(0.3)
    verdicts = [decide(calibrator, Record.from_stored(row), guarantee) for row in rows]

    assert [one.confidence for one in verdicts] == pytest.approx([0.0078, 0.9977, 0.9951], abs=1e-4)
    assert [one.decision for one in verdicts] == ["abstain", "accept", "accept"]
    assert [one.support for one in verdicts] == ["several", "one", "several"]
    assert verdicts[0].evidence == (Evidence(0, 0, 5, "Rollo", 0.8),)
    assert verdicts[0].sentences[0].evidence == verdicts[0].evidence
    assert verdicts[0].rivals == (Rival("Odo", 0.2, 1, True),)


def test_format_2_keeps_its_joint_probe():
    calibrator = load_calibrator(STORED.with_name("format-2") / "calibrator")
    rows = [
        SimpleNamespace(features={"relevance": x}, readouts={"heads": np.full((2, 3), x)})
        for x in (-1.0, 1.0)
    ]
    assert calibrator.names[-1] == "layers_joint"
    assert calibrator.table(rows)[:, -1] == pytest.approx([-0.7711, 0.4142], abs=1e-4)
    assert calibrator.probabilities(rows) == pytest.approx([0.1039, 0.7838], abs=1e-4)


def test_format_3_keeps_its_checker_scope_and_adapting(tmp_path):
    stored = STORED.with_name("format-3")
    calibrator = load_calibrator(stored / "calibrator")
    rows = [*Run(shutil.copytree(stored / "run", tmp_path / "run"), {"simulated": True}).rows()]
    example, checker = Example("Who?", ("Rollo did.",), answer="Rollo"), calibrator.checker
    verdicts = [
        decide_checked(checker, example, Record.from_stored(row), checker.recipe, Risk(0.3, 0.9))
        for row in rows
    ]
    assert [one.confidence for one in verdicts] == pytest.approx([0.9954, 0.0066], abs=1e-4)
    assert [one.decision for one in verdicts] == ["accept", "abstain"]
    assert [one.sentences[0].state for one in verdicts] == ["supported", "contradicted"]
    assert (calibrator.id, calibrator.scope.rows) == ("8bb5cee322", {"short": 200})
    assert calibrator.adapted == (1, 0.5)
    on_table = Example("Who?", ("| founder | Rollo |",), answer="Rollo")
    record = Record.from_stored(rows[0])
    assert decide_checked(checker, on_table, record, checker.recipe).calibrated


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_an_earlier_calibrator_gets_no_checker_and_no_scope(name):
    calibrator, _ = resolve(STORED.with_name(name) / "calibrator")
    assert (calibrator.checker, calibrator.scope) == (None, None)


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-3"])
def test_an_earlier_calibrator_keeps_its_prompt_after_a_long_context(name):
    _, recipe = resolve(STORED.with_name(name) / "calibrator")
    assert recipe.reminder_for(["a" * 10_000]) == ""
