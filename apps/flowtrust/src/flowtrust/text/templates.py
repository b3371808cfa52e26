"""The wordings that a question and its context can be put in."""

from dataclasses import dataclass

from flowtrust.errors import FlowtrustError

CONTEXT, QUESTION = "{context}", "{question}"
OWN_NEW_TOKENS = 256  # for a user's own template
REMIND_AFTER = 2500  # characters of context; not far beyond, a small model forgets its task


@dataclass(frozen=True)
class Template:
    """A prompt is `before` + context + `between` + question + `after`.

    The context comes first, so that questions on one passage share its computation. With `chat`,
    the whole is one user turn in the tokenizer's chat template. A recipe may ask for the
    `reminder` to follow a long context.
    """

    before: str
    between: str
    after: str
    chat: bool = False
    max_new_tokens: int = 16
    reminder: str = ""

    @property
    def text(self) -> str:
        return f"{self.before}{CONTEXT}{self.between}{QUESTION}{self.after}"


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
        f"{_INSTRUCTION}\n\n{_WORKED_EXAMPLE}Context: ",
        "\nQuestion: ",
        "\nAnswer:",
        reminder=f"\n\n{_INSTRUCTION}\nQuestion: What does the Orla bridge carry?\n"
        "Answer: a railway",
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
        raise FlowtrustError(
            f"There is no template '{name}'; choose from {', '.join(TEMPLATES)}, or write your "
            f"own with {CONTEXT} and {QUESTION} in it."
        )
    return TEMPLATES[name]


def check_template(template: str, system: str | None) -> None:
    """A template is a name, or a text that has each place once, in itself or in `system`."""
    if template in TEMPLATES or (system is None and "{" not in template):
        template_named(template)
        if system is not None:
            raise FlowtrustError(
                f"A system message needs a template of your own, not '{template}'."
            )
        return
    for place in (CONTEXT, QUESTION):
        if (count := template.count(place) + (system or "").count(place)) != 1:
            raise FlowtrustError(
                f"The template and its system message must have {place} once, not {count} times."
            )
