"""What a release stored must open in every later one. Never regenerate `format-1/`.

It holds a calibrator fitted on simulated rows, and a run of three of those rows.
"""

import json
import shutil
from pathlib import Path

import pytest
from flowtrust import Evidence, Rival
from flowtrust.deciding import Decider
from flowtrust.extraction import Extraction
from flowtrust.store import Run

STORED = Path(__file__).with_name("format-1")


def test_format_1_gives_the_verdicts_that_it_gave_when_it_was_stored(tmp_path):
    root = shutil.copytree(STORED / "run", tmp_path / "run")
    [manifest] = root.glob("*/run.json")
    rows = Run(root, json.loads(manifest.read_text())["settings"]).rows()
    decider = Decider(None, STORED / "calibrator")
    verdicts = [decider.decide(Extraction.from_row(row), max_risk=0.3) for row in rows]

    assert [one.confidence for one in verdicts] == pytest.approx([0.0078, 0.9977, 0.9951], abs=1e-4)
    assert [one.decision for one in verdicts] == ["abstain", "accept", "accept"]
    assert [one.support for one in verdicts] == ["several", "one", "several"]
    assert verdicts[0].evidence == (Evidence(0, 0, 5, "Rollo", 0.8),)
    assert verdicts[0].sentences[0].evidence == verdicts[0].evidence
    assert verdicts[0].rivals == (Rival("Odo", 0.2, 1, True),)
