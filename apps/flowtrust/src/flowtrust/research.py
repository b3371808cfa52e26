"""The pipeline's steps one by one, for experiments that take them apart.

This is all that `repro` sees of the folders. Unlike `flowtrust.__all__`, it may change between
releases.
"""

from flowtrust.confidence.calibrator import Calibrator
from flowtrust.confidence.claims.checker import Checker, all_hold
from flowtrust.confidence.claims.deciding import decide_checked
from flowtrust.confidence.claims.fitting import (
    Lesson,
    adapt,
    by_answer,
    fit_checker,
    fit_independence,
    folds_of,
    statements_of,
)
from flowtrust.confidence.claims.scorer import PORTABLE, SIGNALS
from flowtrust.confidence.deciding import decide
from flowtrust.confidence.feature_sets import FEATURE_SETS, FeatureSet
from flowtrust.confidence.fitting import fit, hold_out, require_both_labels
from flowtrust.confidence.folders import folder_name, load_calibrator, save_calibrator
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
from flowtrust.confidence.settings import resolve
from flowtrust.confidence.shortfall import Tally
from flowtrust.errors import causes
from flowtrust.files.outputs import write_whole
from flowtrust.labels.judgement import Judge, Judgement, label
from flowtrust.labels.judges import judge_identity, load_judge
from flowtrust.labels.matching import MatchJudge
from flowtrust.models.devices import resolve_device
from flowtrust.models.entailment import Entailment
from flowtrust.models.loading import Models, load_explainer, load_generator
from flowtrust.models.revisions import revision
from flowtrust.recipe import (
    DEFAULT_MODEL,
    DEFAULT_RERANKER,
    ENTAILMENT_MODEL,
    PAPER_JUDGE_MODELS,
    Detail,
    Recipe,
    canonical,
)
from flowtrust.runs.keys import key_of
from flowtrust.runs.resuming import Resuming
from flowtrust.runs.store import JSON, Run
from flowtrust.runs.stream import Stream
from flowtrust.runs.workers import Workers
from flowtrust.signals.claims.record import CHECK_VERSION, Check, Signals
from flowtrust.signals.extractor import Extractor
from flowtrust.signals.features.paper import PAPER_FEATURES, paper_features
from flowtrust.signals.features.samples import sample_features
from flowtrust.signals.record import RECORD_VERSION, Layouts, Record
from flowtrust.signals.summary import summarise
from flowtrust.text.alignment import Grouping
from flowtrust.text.templates import REMIND_AFTER, TEMPLATES, template_named
from flowtrust.tracing.answerer import Answerer
from flowtrust.tracing.prompt import PASSAGE_BREAK, Prompt, Prompter
from flowtrust.verdict import Support

__all__ = [
    "CHECK_VERSION",
    "DEFAULT_MODEL",
    "DEFAULT_RERANKER",
    "ENOUGH_PER_LABEL",
    "ENTAILMENT_MODEL",
    "FEATURE_SETS",
    "JSON",
    "PAPER_FEATURES",
    "PAPER_JUDGE_MODELS",
    "PASSAGE_BREAK",
    "PORTABLE",
    "RECORD_VERSION",
    "REMIND_AFTER",
    "SIGNALS",
    "TEMPLATES",
    "Answerer",
    "Calibrator",
    "Check",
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
    "Lesson",
    "MatchJudge",
    "Models",
    "Prompt",
    "Prompter",
    "Recipe",
    "Record",
    "Resuming",
    "Risk",
    "Run",
    "Scope",
    "Signals",
    "Stream",
    "Support",
    "Tally",
    "Traits",
    "Workers",
    "adapt",
    "all_hold",
    "by_answer",
    "canonical",
    "causes",
    "decide",
    "decide_checked",
    "fit",
    "fit_checker",
    "fit_independence",
    "fit_probe",
    "folder_name",
    "folds_of",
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
    "statements_of",
    "summarise",
    "template_named",
    "write_whole",
]
