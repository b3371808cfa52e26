import io

import calibrate
import pytest


@pytest.mark.parametrize(
    ("plot", "metric"),
    [
        (calibrate.roc_plot, "auroc"),
        (calibrate.precision_recall_plot, "auprc"),
        (calibrate.reliability_plot, "ece"),
    ],
)
def test_legend_agrees_with_the_metrics(draw, plot, metric):
    _, labels, truth = draw(200)
    value = getattr(calibrate.evaluate(truth, labels, resamples=1), metric).value
    (entry,) = plot({"flow": truth}, labels).legends[0].get_texts()
    assert entry.get_text() == f"flow ({metric.upper()} {value:.3f})"


def test_risk_coverage_line_and_area():
    figure = calibrate.risk_coverage_plot({"flow": [0.9, 0.1]}, [1, 0])
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[0, 0], [0.5, 0], [1, 0.5]]
    assert figure.legends[0].get_texts()[0].get_text() == "flow (area 0.250)"


def test_names_are_plain_text():
    names = ["_private", r"$\nonsense$ & 5$"]
    figure = calibrate.roc_plot(dict.fromkeys(names, (0.9, 0.1)), [1, 0], r"$x^$")
    figure.savefig(io.BytesIO(), format="png")
    assert [text.get_text().split(" (")[0] for text in figure.legends[0].get_texts()] == names


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="at least one method"):
        calibrate.roc_plot({}, [0, 1])
    with pytest.raises(ValueError, match=r"'flow' of shape \(2,\), got \(1,\)"):
        calibrate.roc_plot({"flow": [0.5]}, [0, 1])
    with pytest.raises(ValueError, match="probabilities from 0 to 1"):
        calibrate.reliability_plot({"PPL": [-4, -2]}, [0, 1])
