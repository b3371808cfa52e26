import numpy as np
import pandas as pd
import pytest
from flowtrust import FlowtrustError
from repro.experiments import gate


@pytest.fixture
def file(tmp_path):
    """Four answers to each question, of which one is wrong, and scores that know which."""
    correct = np.arange(200) % 4 > 0
    columns = {"p": np.where(correct, 0.95, 0.1), "correct": correct, "group": np.arange(200) // 4}
    rows = pd.DataFrame(columns)
    pd.concat([rows.assign(part="a"), rows.assign(part="b", p=0.5)]).to_parquet(tmp_path / "t.pq")
    return tmp_path / "t.pq"


def test_perfect_scores_find_a_large_change_and_certify(file):
    rows, random = gate.read(file, "p", ["part=a"]), np.random.default_rng(0)
    none, *_, large = gate.comparisons(rows, 5, random)
    assert (none[1][:5], large[1][:5]) == ("0.000", "1.000")
    for _, _, certified, broken in gate.certificates(rows, 3, random):
        assert (certified[:5], broken[:5]) == ("1.000", "0.000")
    assert gate.report(rows, 2).startswith("200 answers in 50 groups; 25.0% are wrong")


def test_a_missing_column_is_named(file):
    with pytest.raises(FlowtrustError, match="no column 'confidence'"):
        gate.read(file, "confidence", [])
