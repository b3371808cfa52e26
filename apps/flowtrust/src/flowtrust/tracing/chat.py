"""What a tokenizer's chat template writes around the user's words."""

import re
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from jinja2 import TemplateError

from flowtrust.errors import FlowtrustError

# The frame is rendered around placeholders, so the user's text never meets Jinja.
_SYSTEM, _USER, _REPLY = "\ue000", "\ue001", "\ue002"
# Some templates write today's date. A prompt that changed daily would not be the calibrated one.
_TODAY = date(2024, 7, 26)
_NOW = re.compile(r"""strftime_now\(\s*(['"])(.*?)\1\s*\)""")


class Frame(NamedTuple):
    """A prompt is `opening` + any system message + `middle` + the user's turn + `closing`.

    `lead` is the space, if any, that the template puts before a reply.
    """

    opening: str
    middle: str
    closing: str
    lead: str


def chat_frame(tokenizer: Any, system: bool = False) -> Frame:
    if not tokenizer.chat_template:
        raise FlowtrustError(
            "This tokenizer has no chat template; choose another template.", kind="model"
        )
    before, _, closing = (asked := _rendered(tokenizer, user=_USER)).partition(_USER)
    # Where a template has no place for a system message, that opens the user's turn.
    opening, middle, lead = before, "\n\n" * system, ""
    with suppress(TemplateError):
        if system and _SYSTEM in (text := _rendered(tokenizer, system=_SYSTEM, user=_USER)):
            opening, _, rest = text.partition(_SYSTEM)
            middle, _, closing = rest.partition(_USER)
    with suppress(TemplateError):
        replied = _rendered(tokenizer, user=_USER, assistant=_REPLY).partition(_REPLY)[0]
        lead = " " * (replied == asked + " ")
    return Frame(opening, middle, closing + _end_of_thought(tokenizer, closing), lead)


def _rendered(tokenizer: Any, **turns: str) -> str:
    text: str = tokenizer.apply_chat_template(
        [{"role": role, "content": content} for role, content in turns.items()],
        tokenize=False,
        add_generation_prompt="assistant" not in turns,
        enable_thinking=False,
        chat_template=_NOW.sub(
            lambda call: repr(_TODAY.strftime(call[2])), tokenizer.get_chat_template()
        ),
    )
    return text


def _end_of_thought(tokenizer: Any, closing: str) -> str:
    """An empty thought, for a model that thinks first however it is asked."""
    if "</think>" in closing:
        return ""
    if "<think>" in closing:
        return "\n</think>\n\n"
    return "<think>\n\n</think>\n\n" * ("</think>" in str(tokenizer.chat_template))
