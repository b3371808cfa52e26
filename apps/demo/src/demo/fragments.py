"""The page's own pieces of HTML, as Jinja macros that escape all text."""

from base64 import b64encode
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import gradio as gr
from flowtrust.report import direction, excerpts, percent
from jinja2 import Environment, PackageLoader, StrictUndefined

ASSETS = files("demo") / "assets"
_TEMPLATES = Environment(
    loader=PackageLoader("demo", "assets"), autoescape=True, undefined=StrictUndefined
)
_TEMPLATES.filters |= {"percent": percent, "base64": lambda data: b64encode(data).decode()}
_TEMPLATES.filters |= {"direction": direction, "name": lambda model: PurePath(model).name}
_TEMPLATES.globals |= {"excerpts": excerpts}


def fragment(name: str, *arguments: Any) -> str:
    """Render the macro `name` from assets/fragments.html with these arguments."""
    return str(getattr(_TEMPLATES.get_template("fragments.html").module, name)(*arguments))


def html_block(value: str) -> gr.HTML:
    """A component that adds no styles or scripts of Gradio's own."""
    return gr.HTML(value, apply_default_css=False, js_on_load=None)
