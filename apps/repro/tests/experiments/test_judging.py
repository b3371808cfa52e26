import json

import pytest
from flowtrust.recipe import Recipe
from flowtrust.runs.workers import Workers
from repro.experiments.judge import compare, exact_match, part_of, report, token_f1
from repro.study.lab import Lab


def test_squads_metrics():
    assert exact_match("The U.S. Navy", ["army", "US navy"])
    assert not exact_match("US Navy ships", ["US navy"])
    assert token_f1("red red fox", ["cat", "the red fox den here"]) == pytest.approx(4 / 7)


def test_agreement_is_tuned_on_one_part_and_reported_on_the_other(tmp_path):
    def row(question, answer, verdict, improper=False):
        fixed = {"question": question, "golden_answer": "x/Rollo", "improper": improper}
        return fixed | {"answer_fid": answer, "judge_fid": verdict}

    questions = [f"q{n}" for n in range(60)]
    tuning = [q for q in questions if part_of(q) == "tuning"]
    test = [q for q in questions if part_of(q) == "test"]
    # People accept the longer answer only in the test part, which F1's threshold must not learn.
    rows = [row(tuning[0], "Rollo", True), row(tuning[1], "Duke Rollo", False)]
    rows += [row(q, "Duke Rollo", True) for q in test[:8]]
    rows += [row(q, "y", False) for q in test[8:10]]
    rows += [row(test[10], "y", "nan"), row(test[11], "y", True, improper=True)]
    (tmp_path / "evouna-nq.json").write_text(json.dumps(rows))

    lab = Lab(tmp_path, tmp_path, Recipe(), Workers("cpu"), "match")
    lines = report(compare(lab, "fid", 400), tmp_path).text.splitlines()
    assert "(n = 10)" in lines[2]
    assert [line.split("|")[2].split()[0] for line in lines[4:]] == ["0.200", "0.200", "1.000"]
    assert f"[{10 / (10 + 1.96**2):.3f}, 1.000]" in lines[-1]
    assert len(compare(lab, "fid", 4)) == 4
