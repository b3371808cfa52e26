"""The model's own answer: its prompt, its trace, and the paper's features."""

from flowtrust.generated.features.paper import PAPER_FEATURES, paper_features
from flowtrust.generated.features.samples import sample_features
from flowtrust.generated.recording import Recorder
from flowtrust.generated.summary import summarise
from flowtrust.record import Layouts
from flowtrust.text.alignment import Grouping
from flowtrust.text.templates import TEMPLATES, template_named
from flowtrust.tracing.answerer import Answerer
from flowtrust.tracing.prompt import PASSAGE_BREAK, Prompt, Prompter

__all__ = [
    "PAPER_FEATURES",
    "PASSAGE_BREAK",
    "TEMPLATES",
    "Answerer",
    "Grouping",
    "Layouts",
    "Prompt",
    "Prompter",
    "Recorder",
    "paper_features",
    "sample_features",
    "summarise",
    "template_named",
]
