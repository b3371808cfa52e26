"""Fitting in a child interpreter, as on macOS. These tests force that path on every system."""

import os
import subprocess
import sys

import numpy as np
import pytest
from calibrate import BoostedTrees, training
from calibrate.child import call_in_child

# No `if __name__ == "__main__"`: a child that imported this script would run it again.
SCRIPT = """
import sys
import numpy as np
from calibrate import BoostedTrees, training

with open("runs", "a") as runs:
    runs.write("x")
training.IN_CHILD = True
rows = np.load("rows.npz")
trees = BoostedTrees(trials=3).fit(rows["features"], rows["labels"])
trees.contributions(rows["features"])
trees.save("child")
print({"xgboost", "optuna"} & set(sys.modules))
"""
FAILING_XGBOOST = """
class XGBoostError(ValueError): ...
raise XGBoostError("Mac OSX users: Run `brew install libomp`.\\nError message(s): {reason}")
"""


@pytest.fixture
def break_xgboost(tmp_path, monkeypatch):
    def install(reason):
        (tmp_path / "xgboost.py").write_text(FAILING_XGBOOST.format(reason=reason))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, "xgboost", raising=False)

    return install


def test_a_child_grows_the_same_trees_and_keeps_xgboost_out_of_the_parent(
    draw, tmp_path, monkeypatch
):
    features, labels, _ = draw(200)
    np.savez(tmp_path / "rows.npz", features=features, labels=labels)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "script.py").write_text(SCRIPT)
    (tmp_path / "optuna.py").write_text("raise SystemExit('the working directory was searched')")
    paths = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "elsewhere/script.py"]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | paths, text=True)
    assert output == "set()\n"
    assert (tmp_path / "runs").read_text() == "x"

    monkeypatch.setattr(training, "IN_CHILD", False)
    BoostedTrees(trials=3).fit(features, labels).save(tmp_path / "here")
    for name in ("calibrator.json", "trees.safetensors"):
        assert (tmp_path / "child" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()


@pytest.mark.parametrize("in_child", [False, True])
def test_a_missing_libomp_is_one_sentence(draw, break_xgboost, monkeypatch, in_child):
    monkeypatch.setattr(training, "IN_CHILD", in_child)
    break_xgboost("Library not loaded: @rpath/libomp.dylib")
    with pytest.raises(ImportError, match=r"^Fitting [^.]* `brew install libomp`\.$") as caught:
        BoostedTrees().fit(*draw(60)[:2])
    assert isinstance(caught.value, ValueError)


def test_another_error_of_xgboost_arrives_as_a_plain_one(draw, break_xgboost, monkeypatch):
    monkeypatch.setattr(training, "IN_CHILD", True)
    break_xgboost("incompatible architecture")
    with pytest.raises(ValueError, match="incompatible architecture") as caught:
        BoostedTrees().fit(*draw(60)[:2])
    assert caught.type is ValueError


def test_a_child_that_dies_is_reported():
    with pytest.raises(ChildProcessError, match=r"exit status 1\. out of luck"):
        call_in_child(sys.exit, "out of luck")
