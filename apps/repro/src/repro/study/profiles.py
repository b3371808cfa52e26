"""What each profile runs: its models, and how many questions each part of the study takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flowtrust.research.running import Recipe
from relevance_shapley import PAPER_BUDGET

from repro.data import Question, sample

DATASETS = {"squad": "SQuAD 2.0", "hotpotqa": "HotpotQA", "msmarco": "MS MARCO"}
# The same questions, with all the passages that were retrieved for them.
RETRIEVED = {"hotpotqa": "hotpotqa-full", "msmarco": "msmarco-full"}
QUICK_QUESTIONS = 300
RISK = 0.2  # at which the tables show what is accepted
# The settings that the shipped calibrators have.
RECIPE = Recipe()
# Questions on the same passage share most of their computation, so several are drawn from each.
_PER_PASSAGE = 8


@dataclass(frozen=True)
class Generator:
    """A model, with its number of questions from each data set.

    Attributes:
        sampled: How many of each data set's questions get ten samples.
        utility: How many other questions of each data set train the Utility Ranker.
        retrieved: How many questions of each data set in `RETRIEVED` are also asked in that form.
        certifying: How many more test questions of each of those data sets certify the thresholds.
    """

    model: str
    questions: Mapping[str, int]
    sampled: int
    utility: int
    retrieved: int = 0
    certifying: int = 0


@dataclass(frozen=True)
class Profile:
    """The main experiment runs on every generator, and the others on the first.

    Attributes:
        recipe: Every setting except the model, which each generator names.
        training_files: Whether to draw from the training sets, where the dev sets are too small.
        as_in_paper: How many SQuAD questions get the paper's own way to explain relevance, and
            with how many reranker calls. The paper's claims on SQuAD are judged on these.
        rerankers: The (name, budget) of each reranker to compare with the recipe's own.
        reranked: How many SQuAD questions the rerankers are compared on.
        encoder: The model that the Utility Ranker starts from.
        removed: How many correct answers are asked for again with context tokens deleted.
        translated: How many XQuAD questions to take in each language.
        disputed: The most RAMDocs questions to take whose passages disagree, and whose agree.
        judged: How many EVOUNA answers to take from each system.
        timed: How many questions of each data set the costs are measured on.
        trials: How many settings of the trees to try in the main experiment and the shipped
            calibrators. The other experiments need hundreds of fits, so they try a fifth as many.
    """

    name: str
    recipe: Recipe
    judge: str
    generators: tuple[Generator, ...]
    training_files: bool
    as_in_paper: tuple[int, int]
    rerankers: tuple[tuple[str, int], ...]
    reranked: int
    encoder: str
    removed: int
    translated: int
    disputed: int
    judged: int
    timed: int
    trials: int


_MINILM_L12 = "cross-encoder/ms-marco-MiniLM-L12-v2"
_PAPER_SIZES = dict.fromkeys(DATASETS, 14_000)

PROFILES = {
    "cpu": Profile(
        "cpu",
        RECIPE,
        "entailment",
        (
            Generator(
                Recipe.model,
                {"squad": 1824, "hotpotqa": 600, "msmarco": 600},
                sampled=300,
                utility=100,
                retrieved=300,
                certifying=120,
            ),
            Generator(
                "HuggingFaceTB/SmolLM2-135M-Instruct",
                {"squad": 448, "hotpotqa": 64, "msmarco": 96},
                sampled=0,
                utility=0,
            ),
        ),
        training_files=False,
        as_in_paper=(600, PAPER_BUDGET),
        rerankers=((_MINILM_L12, 32),),
        reranked=240,
        encoder=RECIPE.reranker,
        removed=60,
        translated=48,
        disputed=100,
        judged=400,
        timed=7,
        trials=20,
    ),
    "paper": Profile(
        "paper",
        Recipe(
            template="paper",
            reranker="Qwen/Qwen3-Reranker-8B",
            method="exact",
            budget=500,
            strategy="paper",
        ),
        "paper",
        (
            Generator("meta-llama/Llama-3.2-3B-Instruct", _PAPER_SIZES, 14_000, 2000),
            Generator("google/gemma-3-4b-it", _PAPER_SIZES, 14_000, 2000),
        ),
        training_files=True,
        as_in_paper=(14_000, PAPER_BUDGET),
        rerankers=((_MINILM_L12, 500), ("BAAI/bge-reranker-v2-m3", 500)),
        reranked=14_000,
        encoder="google-bert/bert-base-uncased",
        removed=100,
        translated=1190,
        disputed=500,
        judged=2000,
        timed=10,
        trials=50,
    ),
}


def draw(questions: Sequence[Question], count: int) -> list[Question]:
    """Sample in the same order for every profile, so that a larger run reuses cached rows."""
    return sample(questions, count, per_passage=_PER_PASSAGE)
