from types import SimpleNamespace

from repro.data.cases import Cases


def test_each_row_is_scored_by_other_articles():
    articles = [*map(str, range(60))]
    rows = Cases(SimpleNamespace(question=SimpleNamespace(group=name)) for name in articles * 2)

    def score(fitted, held):
        assert fitted
        assert set(fitted.groups).isdisjoint(held.groups)
        return held.groups.astype(float)

    assert rows.out_of_fold(score).tolist() == [*map(float, articles * 2)]
