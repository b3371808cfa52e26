import pandas as pd
from repro.experiments.for_demo import of_verifier


def test_the_demo_gets_the_sets_that_were_run_and_their_worst_errors():
    def rows(dataset, ours, **columns):
        scores = {"Flowtrust": ours, "Word overlap": 0.5, "correct": [True, True, False, False]}
        return pd.DataFrame(scores | columns).assign(
            dataset=dataset, level="answer", group=range(4)
        )

    peers = {"good label": [0, 0, 1, 1], "poor label": [1, 0, 0, 1], "poor score": [3, 0, 1, 2]}
    frame = pd.concat(
        [rows("ragtruth-qa", [0.9, 0.4, 0.2, 0.1], **peers), rows("scitab", [0.9, 0.8, 0.7, 0.1])],
        ignore_index=True,
    )
    frame.attrs = {"name": "large", "id": "a1", "f1": 0.3}
    found = of_verifier(frame)

    def values(lines):
        return [[cell.partition(" [")[0] for cell in line[1:]] for line in lines]

    assert (found["name"], found["id"]) == ("large", "a1")
    assert values(found["sets"]) == [
        ["4", "100%", "50%", "1.000", "0.500"],
        ["4", "50%", "0%", "1.000", "0.500"],
    ]
    assert values(found["peers"]) == [
        ["Flowtrust", "1.000", "1.000"],
        ["good", "", "1.000"],
        ["poor", "0.500", "0.500"],
    ]
    misses, alarms = found["weakness"].split(". ")
    assert ("misses 50%" in misses, "SciTab" in misses) == (True, True)
    assert ("flags 50%" in alarms, "RAGTruth QA" in alarms) == (True, True)
