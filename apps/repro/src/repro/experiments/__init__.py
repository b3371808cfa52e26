"""The experiments, one in each file. `TITLES` lists them in the order of the pages.

`measure(study)` gives a table with a line for each row and no data set text. `report(table,
figures)` turns that table alone into a section, and draws its plots in the folder `figures`.
"""

TITLES = {
    "shipped": "The shipped calibrator",
    "probe": "The strongest baselines",
    "guarantee": "Guarantee",
    "retrieved": "What retrievers return",
    "support": "Support",
    "portable": "Other models",
    "ablation": "Ablation",
    "main": "Main experiment",
    "in-full": "The method in full",
    "reranker": "Reranker",
    "transfer": "Transfer",
    "persistence": "Persistence",
    "features": "Features",
    "flow-or-relevance": "Flow or relevance",
    "verified-relevance": "Verified relevance",
    "calibrated-baselines": "Calibrated baselines",
    "knowing-more": "KnowingMore",
    "faithfulness": "Faithfulness",
    "evidence": "Evidence",
    "languages": "Languages",
    "judge": "Judge",
}

# These go on generated.md, and all the others on paper.md.
FOR_USERS = ("shipped", "probe", "guarantee", "retrieved", "support", "portable", "languages")
