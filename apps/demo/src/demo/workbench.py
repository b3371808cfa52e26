"""The first tab's controls. assets/page.js has the browser's half."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr
from flowtrust import FlowtrustError

from demo import uploads
from demo.actions import act
from demo.examples import EXAMPLES
from demo.fragments import fragment, html_block
from demo.service import DEFAULT_RISK, MAX_CHARACTERS, OWN_ANSWER_CONTEXT, RISKS, Service, explain
from demo.shown import Shown


class Workbench:
    """Whatever belongs to one visitor lives in the state `shown`.

    Every action reaches the server as one kind of request, and the browser sends them in turn, so
    the result on the page is always that of the last.
    """

    def __init__(self, service: Service, page: gr.Blocks) -> None:
        self.service, self.shown = service, gr.State()
        html_block(fragment("examples", EXAMPLES))
        with gr.Row():
            with gr.Column(elem_id="inputs"):
                self._lay_out_inputs()
            with gr.Column(elem_id="outputs"):
                self.result = html_block(fragment("welcome"))
        with gr.Column(elem_id="status"):
            html_block(fragment("waiting"))
            self.status = html_block("")
        self.request, self.files = gr.Textbox(visible=False), gr.Textbox(visible=False)
        self.send = gr.Button("Send", elem_id="send")
        self._connect(page)

    def _lay_out_inputs(self) -> None:
        self.passages = gr.Textbox(
            label="Passages",
            info=f"A blank line between each. Up to {MAX_CHARACTERS['context']:,} characters, or "
            f"{OWN_ANSWER_CONTEXT:,} if the model is to answer.",
            lines=6,
            max_lines=12,
            elem_id="passages",
        )
        self.question = gr.Textbox(
            label="Question", placeholder="Not needed for a summary", elem_id="question"
        )
        gr.Textbox(
            label="Answer to check",
            placeholder="Paste any assistant's answer, or leave this empty for a small model's own",
            lines=4,
            max_lines=10,
            elem_id="answer",
        )
        with gr.Row():
            self.upload = gr.Button("Add files", size="md", min_width=120)
            self.submit = gr.Button("Check", size="md", variant="primary", min_width=120)
        html_block(fragment("risk", RISKS, DEFAULT_RISK))

    def _connect(self, page: gr.Blocks) -> None:
        quietly: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
        in_browser = partial(gr.on, fn=None, **quietly)
        in_browser(page.load, js="() => demo.start()")
        in_browser([self.submit.click, self.question.submit], js="() => demo.check()")
        in_browser(self.passages.change, js="() => demo.refresh()")
        in_browser(self.result.change, js="() => demo.resultChanged()")
        self.send.click(
            self.respond,
            [self.shown, self.request],
            [self.shown, self.status, self.result],
            js="(shown) => [shown, demo.request()]",
            concurrency_id="model",  # one queue for all visitors and the API
            trigger_mode="multiple",
            **quietly,
        ).then(None, js="() => demo.answered()", **quietly)
        self.upload.click(
            self.add_files,
            [self.passages, self.files],
            [self.passages, self.status],
            js=f"async (passages) => [passages, await demo.chooseFiles({uploads.MAX_BYTES})]",
            **quietly,
        ).then(None, js="() => demo.filesRead()", **quietly)

    def respond(self, shown: Shown | None, request: str) -> Iterator[dict[Any, Any]]:
        """Show progress, and then a result or an error message."""
        try:
            asked = json.loads(request)
            for step in act(self.service, shown, asked):
                if isinstance(step, str):
                    yield {self.status: fragment("working", step)}
                else:
                    yield {self.shown: step, self.status: "", self.result: step.html(asked["id"])}
        except Exception as error:
            yield {self.status: fragment("error", explain(error))}

    def add_files(self, passages: str, files: str) -> tuple[Any, Any]:
        if files == "[]":  # the choice was cancelled
            return gr.skip(), gr.skip()
        try:
            return uploads.with_files(passages or "", files), ""
        except FlowtrustError as error:
            return gr.skip(), fragment("error", str(error))
