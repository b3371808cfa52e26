"""`flowtrust eval`, on rows and on what `score` wrote."""

import json
import sys

import numpy as np
import pytest
from flowtrust.files.writing import write_rows


def scored(number, confidence, **more):
    text = f"Claim {number} <b>\x1b[2J."
    source = {"passage": 0, "start": 0, "end": 4, "text": f"=Src {number}", "score": 1.0}
    sentence = {
        "start": 0,
        "end": len(text),
        "text": text,
        "confidence": confidence,
        "state": "supported" if confidence >= 0.5 else "unsupported",
        "doubtful": [{"start": 0, "end": 5, "text": "Claim", "score": 1.0}] * (confidence < 0.5),
        "evidence": [source | {"passage_id": "doc"}],
    }
    verdict = {
        "answer": text,
        "confidence": confidence,
        "calibrated": True,
        "sentences": [sentence],
    }
    return {"id": number, **verdict} | more


ROWS = [
    scored(1, 0.9, correct=True, decision="accept", group="new"),
    scored(2, 0.7, correct=False, decision="accept", group="new"),
    scored(3, 0.6, correct=True, decision="abstain", group="old"),
    scored(
        4, 0.2, correct=False, decision="abstain", group="old", calibrated=False, caveats=["Odd."]
    ),
]


@pytest.fixture
def saved(tmp_path):
    def save(rows, suffix=".jsonl", name="scored"):
        with (file := tmp_path / f"{name}{suffix}").open("wb") as stream:
            write_rows(rows, stream, suffix)
        return file

    return save


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".tsv", ".parquet"])
def test_every_format_of_scores_output_gives_the_figures_worked_by_hand(flowtrust, saved, suffix):
    done = flowtrust("eval", saved(ROWS, suffix), "--json", "--by-group")
    found = json.loads(done.out)
    assert found["overall"]["unsupported"]["value"] == pytest.approx(0.4)
    assert (found["overall"]["out_of_scope"], found["caveats"]) == (1, {"Odd.": 1})
    shares = {name: one["unsupported"]["value"] for name, one in found["groups"].items()}
    assert shares == pytest.approx({"new": 0.2, "old": 0.6})
    measured = [found["labelled"][name]["value"] for name in ("auroc", "ece", "risk")]
    assert measured == pytest.approx([0.75, (0.1 + 0.7 + 0.4 + 0.2) / 4, 0.5])
    assert [int(one["id"]) for one in found["worst"]] == [4, 3, 2, 1]
    assert found["worst"][0]["sentence"]["evidence"][0]["text"] == "=Src 4"


def test_a_table_that_a_spreadsheet_saved_again_is_the_same(flowtrust, saved):
    file = saved(ROWS, ".csv")
    clean = flowtrust("eval", file, "--json").out
    file.write_text(file.read_text().replace(",true,", ",TRUE,"), "utf-8-sig")
    assert flowtrust("eval", file, "--json").out == clean


def test_the_gate_fails_over_the_limit_and_when_a_row_has_no_verdict(flowtrust, saved):
    allowed = "--max-out-of-scope", 0.25
    assert flowtrust("eval", saved(ROWS), "--max-unsupported", 0.41, *allowed).status == 0
    over = flowtrust("eval", saved(ROWS), "--max-unsupported", 0.39, "--json")
    assert (over.status, json.loads(over.out)["passed"]) == (1, False)
    assert "40.00% unsupported is over the limit of 39.00%" in over.err
    for suffix in ".jsonl", ".csv":
        lost = flowtrust("eval", saved([{"id": 0, "error": "Too long."}, *ROWS], suffix))
        assert (lost.status, "4, and 1 failed" in lost.out, "Too long." in lost.err) == (
            1,
            True,
            True,
        )


def run(confidences, **more):
    return [scored(at, one, **more) for at, one in enumerate(confidences)]


def test_a_baseline_fails_a_regression_and_lists_what_got_worse(flowtrust, saved):
    earlier = saved(run([0.9] * 41), ".parquet", "earlier")
    file = saved(run([0.1] + [0.4] * 7 + [0.9] * 32)[::-1])
    done = flowtrust("eval", file, "--baseline", earlier, "--json")
    found = json.loads(done.out)["comparison"]
    assert (done.status, found["pairs"], found["only_earlier"]) == (1, 40, 1)
    assert 0 < found["change"]["low"] < found["change"]["value"] == pytest.approx(4.3 / 40)
    assert (len(found["worse"]), found["worse"][0]["id"]) == (8, 0)
    shown = flowtrust("eval", file, "--baseline", earlier).out
    assert ("Row 0: 90% to 10%  'Claim 0 <b>" in shown, "\x1b" in shown) == (True, False)
    assert flowtrust("eval", earlier, "--baseline", file).status == 0


def test_a_rise_within_chance_passes(flowtrust, saved):
    earlier = saved(run([0.9, 0.2] * 20), name="earlier")
    later = saved(run([0.2, 0.9] * 8 + [0.2, 0.2] * 2 + [0.9, 0.2] * 10))
    done = flowtrust("eval", later, "--baseline", earlier)
    assert (done.status, "Change        +3.5 [-" in done.out) == (0, True)


def test_logs_are_paired_by_question_whatever_their_order(flowtrust, saved):
    rows = [
        {"question": f"Q{at}", "context": f"C{at}", "answer": one["answer"], "verdict": one}
        for at, one in enumerate(run(np.linspace(0, 1, 9).tolist(), id=None))
    ]
    done = flowtrust("eval", saved(rows), "--baseline", saved(rows[::-1], name="old"), "--json")
    assert (done.status, json.loads(done.out)["comparison"]["worse"]) == (0, [])


@pytest.mark.parametrize(
    ("later", "words"),
    [
        (run([0.9] * 9, calibrator="b"), "different calibrators"),
        (run([0.9] * 9, id="x"), "9 rows have the id 'x'"),
        ([scored("x", 0.9)], "No row is in both runs"),
        (run([0.1] * 9, group="g"), "no regression could show"),
        (run([0.9] * 9, calibrated=False), "9 of 9 rows are out of scope"),
    ],
)
def test_a_comparison_that_could_show_nothing_does_not_pass(flowtrust, saved, later, words):
    earlier = saved(run([0.9] * 9, calibrator="a"), name="earlier")
    done = flowtrust("eval", saved(later), "--baseline", earlier)
    assert (done.status, words in done.err) == (1, True)


@pytest.mark.parametrize(
    ("mark", "status"),
    [({"use": "certify"}, 1), ({}, 1), ({"use": "learn"}, 0), ({"judged": True}, 0)],
)
def test_random_labels_correct_the_share_that_the_gate_reads(flowtrust, saved, mark, status):
    rows = run([0.95] * 200)
    rows[:30] = [row | {"correct": row["id"] % 2 == 0} | mark for row in rows[:30]]
    done = flowtrust("eval", saved(rows, ".csv"), "--max-unsupported", 0.1, "--json")
    share = json.loads(done.out)["overall"]["unsupported"]["value"]
    assert (done.status, share) == (status, pytest.approx(0.5 if status else 0.05))


def test_labels_of_other_answers_are_refused(flowtrust, saved):
    labels = saved([{"id": 1, "context": "C", "answer": "Other.", "correct": True}], name="labels")
    assert "No label" in flowtrust("eval", saved(ROWS), "--labels", labels).err


def test_rows_out_of_scope_do_not_pass_a_gate_unseen(flowtrust, saved):
    done = flowtrust("eval", saved(ROWS), "--max-unsupported", 0.9)
    assert (done.status, "1 of 4 rows are out of scope (4)" in done.err) == (1, True)
    assert flowtrust("eval", saved(ROWS)).status == 0


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_the_models_own_answer_is_graded_only_when_asked_for(flowtrust, saved, suffix):
    file = saved([scored(1, 0.9, generated=True), scored(2, 0.8)], suffix)
    done = flowtrust("eval", file)
    assert (done.status, "no answer of yours" in done.err) == (1, True)
    assert flowtrust("eval", file, "--own-answers").status == 0


def test_answers_under_an_unknown_name_are_not_replaced(flowtrust, tmp_path):
    (file := tmp_path / "rows.csv").write_text("question,context,reply\nWho?,Odo did.,Emma did.\n")
    done = flowtrust("eval", file, "--max-unsupported", 1, "--model", "no/model-is-loaded")
    assert (done.status, "--column answer=COLUMN" in done.err) == (1, True)


@pytest.mark.parametrize(
    ("row", "flags", "words"),
    [
        (scored(1, 0.5) | {"confidence": 88}, [], "'confidence' must be a number from 0 to 1"),
        (scored(1, 0.5, coverage="most"), [], "'coverage' must be a number from 0 to 1"),
        (scored(1, 0.5, coverage=""), [], "'coverage' must be a number from 0 to 1"),
        (scored(1, 0.5, sentences=[3]), [], "not as `score` wrote them"),
        (scored(1, 0.5, correct="maybe"), [], "'correct' must be true or false"),
        (scored(1, 0.5, correct=""), [], "'correct' must be true or false"),
        (scored(1, 0.5, correct=[]), [], "'correct' must be true or false"),
        (scored(1, 0.5), ["--by-group"], "No row has a 'group'"),
        (scored(1, 0.5), ["--max-risk", 0.1], "give --max-risk to `score`"),
        (scored(1, 0.5), ["--max-unsupported", 10], "from 0 to 1"),
        (scored(1, 0.5), ["--html", "no/such/page.html"], "a folder that exists"),
    ],
)
def test_bad_input_is_named(flowtrust, saved, row, flags, words):
    done = flowtrust("eval", saved([row]), *flags)
    assert done.status
    assert words in done.err


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_too_few_accepted_answers_bring_a_warning(flowtrust, saved, tmp_path, suffix):
    def shown(accepted):
        decisions = ["accept"] * accepted + ["abstain"] * (40 - accepted)
        rows = [scored(at, 0.7, decision=one, coverage=0.5) for at, one in enumerate(decisions)]
        file = saved([*rows, *ROWS], suffix)
        done = flowtrust("eval", file, "--html", tmp_path / "page.html")
        assert done.status == 0
        data = flowtrust("eval", file, "--json").out
        return done.out, (tmp_path / "page.html").read_text("utf-8"), data

    assert all("Only 25% of 40 answers were accepted, against 50%" in one for one in shown(10))
    assert not any("were accepted" in one for one in shown(16))


def test_so_they_do_when_the_rows_are_scored(flowtrust, checking, labelled, tmp_path):
    def warns(lines):
        (file := tmp_path / "rows.jsonl").write_text("".join(lines))
        done = flowtrust("score", file, "--calibrator", checking.folder, "--brief", *risk)
        assert done.status == 0
        return "answers were accepted, against 50%" in done.err

    lines, risk = labelled.read_text().splitlines(keepends=True), ("--max-risk", 0.4)
    assert (warns(lines[:8]), warns(lines[1:16:2])) == (False, True)


def test_rows_of_one_group_widen_the_interval(flowtrust, saved):
    def width(rows):
        found = json.loads(flowtrust("eval", saved(rows), "--json").out)["overall"]["unsupported"]
        return found["high"] - found["low"]

    confidences = np.random.default_rng(0).random(20).repeat(9).tolist()
    rows = [scored(at, one) for at, one in enumerate(confidences)]
    assert width(rows) == pytest.approx(3.92 * np.std(confidences) / 180**0.5, rel=0.15)
    assert width([row | {"group": f"g{row['id'] // 9}"} for row in rows]) > 2.5 * width(rows)
    assert "NaN" not in flowtrust("eval", saved(rows[:1]), "--json").out


def test_the_terminal_and_the_page_show_users_text_as_text(flowtrust, saved, tmp_path):
    rows = [row | {"group": "[red]<i>"} for row in ROWS]
    done = flowtrust("eval", saved(rows), "--by-group", "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "[[Claim]] 4 <b>" in done.out
    assert "Nearest is doc: =Src 4" in done.out
    assert ("[red]<i>" in done.out, "\x1b" in done.out) == (True, False)
    assert "<mark>Claim</mark> 4 &lt;b&gt;" in page
    assert (page.count("<svg"), "[red]&lt;i&gt;" in page, "<script" in page) == (2, True, False)


@pytest.mark.parametrize(("end", "lead"), [(9, "Also read from"), (14, "Against")])
def test_only_words_that_contradict_are_quoted_as_against(flowtrust, saved, tmp_path, end, lead):
    row, passage = scored(1, 0.1), "Built in 1909."
    spans = [
        {"passage": 0, "start": start, "end": stop, "text": passage[start:stop], "score": 1.0}
        for start, stop in ((9, 13), (0, end))
    ]
    row["sentences"][0] |= {"state": "contradicted", "evidence": spans}
    flowtrust("eval", saved([row]), "--html", tmp_path / "page.html")
    assert f"{lead} <bdi>passage 1</bdi>:" in (tmp_path / "page.html").read_text("utf-8")


def test_scored_rows_need_no_model(command, saved):
    code = "import sys, atexit; atexit.register(lambda: print('torch' in sys.modules)); "
    code += "from flowtrust.cli import main; main()"
    python = sys.executable.rpartition("/")[2]
    done = command(python, "-c", code, "eval", "-", input=saved(ROWS).read_text())
    assert (done.returncode, done.stdout.split()[-1]) == (0, "False")


def test_rows_give_what_their_scored_output_gives(flowtrust, checking, labelled, tmp_path):
    rows = [json.loads(line) for line in labelled.read_text().splitlines()[:12]]
    rows[0] |= {"answer": None, "correct": None}
    file, out = tmp_path / "rows.jsonl", tmp_path / "out.parquet"
    file.write_text("".join(json.dumps(r | {"team": f"t{len(r['id'])}"}) + "\n" for r in rows))
    flags = "--calibrator", checking.folder, "--column", "group=team"
    assert flowtrust("score", file, *flags, "--brief", "--out", out).status == 0
    shown = "--by-group", "--json", "--own-answers"
    direct = json.loads(flowtrust("eval", file, *flags, *shown).out)
    assert direct == json.loads(flowtrust("eval", out, *shown).out)
    assert "no answer of yours" in flowtrust("eval", out).err
    assert (direct["labelled"]["answers"], [*direct["groups"]]) == (11, ["t5", "t6"])
