import json

import pytest
from flowtrust.judge import MatchJudge
from repro.judging import exact_match, measure_judges, part_of, token_f1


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
    rows += [row(q, "Duke Rollo", True) for q in test[:8]] + [
        row(q, "y", False) for q in test[8:10]
    ]
    rows += [row(test[10], "y", "nan"), row(test[11], "y", True, improper=True)]
    (tmp_path / "evouna-nq.json").write_text(json.dumps(rows))

    exact, f1, match = measure_judges(tmp_path, [MatchJudge()], ["fid"])
    assert (exact.share, f1.share, match.share) == (0.2, 0.2, 1.0)
    assert (match.method, match.n) == ("match", 10)
    assert match.low == pytest.approx(10 / (10 + 1.96**2), abs=1e-4)
    assert measure_judges(tmp_path, [], ["fid"], questions=4)[0].n == 4
