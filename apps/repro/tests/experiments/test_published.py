"""The published tables are about the calibrators that ship."""

from dataclasses import replace

import numpy as np
import pytest
from flowtrust import FlowtrustError
from flowtrust.recipe import Recipe
from flowtrust.research.running import resolve
from flowtrust.runs.workers import Workers
from repro.experiments import claims, guarantee
from repro.reporting import pages
from repro.study.lab import Lab
from repro.study.profiles import PROFILES, Generator
from repro.study.study import Study
from verifier import DEFAULT, revision_of

LARGE, SMALL = (f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("360M", "135M"))


@pytest.mark.parametrize(
    ("name", "column"), [(LARGE, "its own"), (SMALL, "its own"), ("portable", "portable")]
)
def test_thresholds_are_certified_on_the_test_rows_by_article_and_with_the_whole_rule(name, column):
    calibrator, _ = resolve(model=name)
    rows = pages.load(pages.PUBLISHED, "portable")
    rows = rows[rows.model == calibrator.recipe.model]
    probabilities, correct = zip(*calibrator.held_out, strict=True)
    expected = rows[column] * (rows.length < calibrator.recipe.answer_room) * ~rows.disputed
    np.testing.assert_allclose(probabilities, expected, atol=1e-6)
    assert list(correct) == list(rows.correct)
    rows = rows.assign(group=calibrator.held_groups)
    groups = rows.groupby("dataset").group
    assert groups.nunique().to_dict() == groups.size().to_dict() | {"squad": 7}
    again = rows.dataset.str.endswith("-full")
    assert rows.group[again].isin(rows.group[~again]).all()


def study_of(model, folder):
    profile = replace(PROFILES["cpu"], generators=(Generator(model, {}, 0, 0),))
    return Study(Lab(None, folder, Recipe(model), Workers("cpu")), profile, shipped=True)


def test_the_guarantees_table_is_the_shipped_calibrators(tmp_path, monkeypatch):
    monkeypatch.setattr(guarantee, "_RESPLITS", 5)
    found = guarantee.measure(study_of(LARGE, tmp_path))
    published = pages.load(pages.PUBLISHED, "guarantee").groupby("risk").head(5)
    for column in found:
        assert list(found[column]) == pytest.approx(list(published[column]))
    with pytest.raises(FlowtrustError, match="No calibrator is shipped for another/model"):
        guarantee.measure(study_of("another/model", tmp_path))


def test_each_checkers_table_is_that_of_the_one_that_ships():
    tables = claims.tables(pages.PUBLISHED)
    assert tables[0].attrs["name"] == DEFAULT
    for table in tables:
        checker = resolve(verifier=table.attrs["name"])[0].checker
        assert table.attrs["id"] == checker.id
        assert checker.revision == revision_of(table.attrs["name"])
