import subprocess
import sys

import numpy as np
import pytest
from layer_ensemble import JointProbe, LayerEnsemble
from numpy.testing import assert_array_equal

SETTINGS, ARRAYS = "layer-ensemble.json", "layer-ensemble.safetensors"


@pytest.mark.parametrize("dtype", [bool, int, str])
def test_a_loaded_ensemble_predicts_exactly_the_same(dtype, draw, tmp_path):
    readouts, labels, _ = draw(100, seed=0)
    saved, folder = LayerEnsemble(folds=3).fit(readouts, labels.astype(dtype)), tmp_path / "a" / "b"
    saved.save(folder)
    loaded = LayerEnsemble.load(str(folder))
    assert {path.name for path in folder.iterdir()} == {SETTINGS, ARRAYS}
    assert loaded.get_params() == {"folds": 3}
    for method in ("predict", "predict_proba", "votes", "disagreement"):
        expected = getattr(saved, method)(readouts)
        assert_array_equal(getattr(loaded, method)(readouts), expected, strict=True)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        (SETTINGS, lambda data: data[:20]),
        (SETTINGS, lambda data: b"\xff" + data),
        (SETTINGS, lambda data: b"[]"),
        (SETTINGS, lambda data: b'{"format_version": 1}'),
        (SETTINGS, lambda data: data.replace(b"false", b"true")),
        (ARRAYS, lambda data: data[:-8]),
        (ARRAYS, lambda data: data[:-1] + bytes([data[-1] ^ 1])),
    ],
)
def test_damage_is_reported(name, damage, fitted, tmp_path):
    fitted.save(tmp_path)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(ValueError, match="is damaged"):
        LayerEnsemble.load(tmp_path)


def test_a_newer_format_is_refused_with_both_versions(tmp_path):
    (tmp_path / SETTINGS).write_text('{"format_version": 2}')
    with pytest.raises(ValueError, match="format version 2, and this release reads 1; upgrade"):
        LayerEnsemble.load(tmp_path)


@pytest.mark.parametrize("name", [SETTINGS, ARRAYS])
def test_a_missing_file_is_named(name, fitted, tmp_path):
    fitted.save(tmp_path)
    (tmp_path / name).unlink()
    with pytest.raises(FileNotFoundError, match=name):
        LayerEnsemble.load(tmp_path)


SCORING = """
import sys
from layer_ensemble import JointProbe, LayerEnsemble

readouts = [[[0.0] * 3] * 2]
LayerEnsemble.load(sys.argv[1]).predict_proba(readouts)
JointProbe.load(sys.argv[2]).decision_function([readouts])
print(*sys.modules)
"""


def test_scoring_imports_nothing_that_only_fitting_needs(tmp_path):
    readouts, labels = np.random.default_rng(0).normal(size=(40, 2, 3)), np.arange(40) % 2
    LayerEnsemble().fit(readouts, labels).save(tmp_path / "layers")
    JointProbe().fit([readouts], labels).save(tmp_path / "joint")
    command = [sys.executable, "-c", SCORING, tmp_path / "layers", tmp_path / "joint"]
    loaded = subprocess.check_output(command, text=True).split()
    assert "layer_ensemble" in loaded
    assert not {"sklearn.linear_model", "sklearn.metrics", "sklearn.model_selection"} & set(loaded)
