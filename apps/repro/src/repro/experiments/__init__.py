"""One file to an experiment, in the order of the report.

`measure(study)` gives a table with a line for each row and no data set text. `report(table,
figures)` turns that table alone into a section, and draws its plots in the folder `figures`.
"""

TITLES = {
    "shipped": "The shipped calibrator",
    "guarantee": "Guarantee",
    "support": "Support",
    "portable": "Other models",
    "ablation": "Ablation",
    "main": "Main experiment",
    "reranker": "Reranker",
    "transfer": "Transfer",
    "persistence": "Persistence",
    "features": "Features",
    "flow-or-relevance": "Flow or relevance",
    "verified-relevance": "Verified relevance",
    "calibrated-baselines": "Calibrated baselines",
    "faithfulness": "Faithfulness",
    "evidence": "Evidence",
    "languages": "Languages",
    "judge": "Judge",
}

# The page for users has these. The paper's page has all the others.
FOR_USERS = ("shipped", "guarantee", "support", "portable", "languages")
