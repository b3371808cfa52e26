"""The wordings that a question and its context can be put in."""

from dataclasses import dataclass

from flowtrust.errors import FlowtrustError


@dataclass(frozen=True)
class Template:
    """A prompt is `before` + context + `between` + question + `after`.

    The context comes first, so that questions on one passage share its computation. With `chat`,
    the whole is one user turn in the tokenizer's chat template.
    """

    before: str
    between: str
    after: str
    chat: bool = False
    max_new_tokens: int = 16


_WORKED_EXAMPLE = (
    "Context: The Orla bridge was built in 1931 by Marta Lind. It carries a railway over the "
    "river Senn.\nQuestion: Who built the Orla bridge?\nAnswer: Marta Lind\n\n"
)
_WORKED_REFUSAL = (
    "Context: Tarn Mill grinds barley and oats. It is open to visitors in summer.\n"
    "Question: When was Tarn Mill sold?\nAnswer: unknown\n\n"
)
_INSTRUCTION = "Answer the question with a few words from the context."

TEMPLATES = {
    "paper": Template(
        "Answer the question in no more than five words.\nContext: ",
        " Question: ",
        " Answer:",
        max_new_tokens=10,
    ),
    "chat": Template("Context: ", "\nQuestion: ", f"\n{_INSTRUCTION} Say nothing else.", chat=True),
    "example": Template(
        f"{_INSTRUCTION}\n\n{_WORKED_EXAMPLE}Context: ", "\nQuestion: ", "\nAnswer:"
    ),
    "refusal": Template(
        f'{_INSTRUCTION} If it is not there, answer "unknown".\n\n'
        f"{_WORKED_REFUSAL}{_WORKED_EXAMPLE}Context: ",
        "\nQuestion: ",
        "\nAnswer:",
    ),
}


def template_named(name: str) -> Template:
    if name not in TEMPLATES:
        raise FlowtrustError(f"There is no template '{name}'; choose from {', '.join(TEMPLATES)}.")
    return TEMPLATES[name]
