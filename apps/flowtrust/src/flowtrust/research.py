"""The pipeline's steps one by one, for experiments that take them apart.

This is all that `repro` sees of the folders. Unlike `flowtrust.__all__`, it may change between
releases.
"""

from flowtrust.confidence.calibrator import Calibrator
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.fitting import Checked, calibrated
from flowtrust.confidence.claims.folders import write_checker
from flowtrust.confidence.deciding import verdict_of
from flowtrust.confidence.feature_sets import FEATURE_SETS, FeatureSet
from flowtrust.confidence.fitting import fit, hold_out, require_both_labels
from flowtrust.confidence.folders import CHECKERS, folder_name, load_calibrator, save_calibrator
from flowtrust.confidence.probes import (
    ENOUGH_PER_LABEL,
    Joint,
    Labelled,
    fit_probe,
    stack_readouts,
    stack_scalars,
)
from flowtrust.confidence.risk import Risk
from flowtrust.confidence.scope import Scope, Traits
from flowtrust.confidence.scorer import adapted_line
from flowtrust.confidence.settings import resolve
from flowtrust.confidence.shortfall import Tally
from flowtrust.errors import blaming, causes
from flowtrust.extractor import Extractor
from flowtrust.files.outputs import write_whole
from flowtrust.generated.features.paper import PAPER_FEATURES, paper_features
from flowtrust.generated.features.samples import sample_features
from flowtrust.generated.summary import summarise
from flowtrust.labels.judgement import Judge, Judgement, label
from flowtrust.labels.judges import judge_identity, load_judge
from flowtrust.labels.matching import MatchJudge
from flowtrust.models.devices import resolve_device
from flowtrust.models.entailment import Entailment
from flowtrust.models.loading import Models, load_explainer, load_generator
from flowtrust.models.revisions import revision
from flowtrust.pipeline import Pipeline
from flowtrust.recipe import (
    DEFAULT_MODEL,
    DEFAULT_RERANKER,
    ENTAILMENT_MODEL,
    PAPER_JUDGE_MODELS,
    Detail,
    Recipe,
    canonical,
)
from flowtrust.record import RECORD_VERSION, Layouts, Record
from flowtrust.runs.keys import key_of
from flowtrust.runs.resuming import Resuming
from flowtrust.runs.store import JSON, Run
from flowtrust.runs.stream import Stream
from flowtrust.runs.workers import Workers
from flowtrust.text.alignment import Grouping
from flowtrust.text.templates import REMIND_AFTER, TEMPLATES, template_named
from flowtrust.tracing.answerer import Answerer
from flowtrust.tracing.prompt import PASSAGE_BREAK, Prompt, Prompter
from flowtrust.verdict import Support

__all__ = [
    "CHECKERS",
    "DEFAULT_MODEL",
    "DEFAULT_RERANKER",
    "ENOUGH_PER_LABEL",
    "ENTAILMENT_MODEL",
    "FEATURE_SETS",
    "JSON",
    "PAPER_FEATURES",
    "PAPER_JUDGE_MODELS",
    "PASSAGE_BREAK",
    "RECORD_VERSION",
    "REMIND_AFTER",
    "TEMPLATES",
    "Answerer",
    "Calibrator",
    "Checked",
    "Checker",
    "Detail",
    "Entailment",
    "Extractor",
    "FeatureSet",
    "Grouping",
    "Joint",
    "Judge",
    "Judgement",
    "Labelled",
    "Layouts",
    "MatchJudge",
    "Models",
    "Pipeline",
    "Prompt",
    "Prompter",
    "Recipe",
    "Record",
    "Resuming",
    "Risk",
    "Run",
    "Scope",
    "Stream",
    "Support",
    "Tally",
    "Traits",
    "Workers",
    "adapted_line",
    "blaming",
    "calibrated",
    "canonical",
    "causes",
    "fit",
    "fit_probe",
    "folder_name",
    "hold_out",
    "judge_identity",
    "key_of",
    "label",
    "load_calibrator",
    "load_explainer",
    "load_generator",
    "load_judge",
    "paper_features",
    "require_both_labels",
    "resolve",
    "resolve_device",
    "revision",
    "sample_features",
    "save_calibrator",
    "stack_readouts",
    "stack_scalars",
    "summarise",
    "template_named",
    "verdict_of",
    "write_checker",
    "write_whole",
]
