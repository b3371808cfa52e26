import subprocess
import sys

import numpy as np
import pytest
from calibrate import BoostedTrees


@pytest.fixture
def folder(fitted, tmp_path):
    fitted.save(tmp_path / "new" / "folder")
    return tmp_path / "new" / "folder"


def test_round_trip_is_exact_and_small(fitted, folder, draw):
    loaded, features = BoostedTrees.load(folder), draw(50, seed=5)[0]
    np.testing.assert_array_equal(loaded.predict_proba(features), fitted.predict_proba(features))
    np.testing.assert_array_equal(loaded.contributions(features), fitted.contributions(features))
    assert (loaded.get_params(), loaded.settings_) == (fitted.get_params(), fitted.settings_)
    assert sum(file.stat().st_size for file in folder.iterdir()) < 300_000


def test_missing_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="There is no calibrator in"):
        BoostedTrees.load(tmp_path / "absent")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("calibrator.json", lambda data: data[:40], "damaged"),
        ("calibrator.json", lambda data: b"[]", "damaged"),
        ("calibrator.json", lambda data: data.replace(b'res": 5', b'res": 1'), "checksum"),
        ("calibrator.json", lambda data: data.replace(b'ion": 1', b'ion": 2'), "version 2.*1"),
        ("trees.safetensors", lambda data: data[:-9], "checksum"),
    ],
)
def test_damaged_or_newer_folder(folder, name, change, message):
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(ValueError, match=message):
        BoostedTrees.load(folder)


def test_missing_trees(folder):
    (folder / "trees.safetensors").unlink()
    with pytest.raises(ValueError, match=r"trees\.safetensors is missing"):
        BoostedTrees.load(folder)


SCORING = """
import sys, calibrate

trees = calibrate.BoostedTrees.load(sys.argv[1])
for method in (trees.predict_proba, trees.predict, trees.contributions):
    method([[0] * 5])
assert calibrate.certify([0.9] * 50, [1] * 50, 0.1).threshold == 0.9
print(*sys.modules)
"""


def test_scoring_imports_nothing_that_only_fitting_or_plotting_needs(folder):
    loaded = subprocess.check_output([sys.executable, "-c", SCORING, folder], text=True).split()
    heavy = {"xgboost", "optuna", "mapie", "matplotlib", "numba", "torch"}
    heavy |= {"sklearn.linear_model", "sklearn.metrics", "sklearn.model_selection"}
    assert "calibrate" in loaded
    assert heavy.isdisjoint(loaded)
