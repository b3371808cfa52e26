"""The first tab: its controls, and what each one does."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import gradio as gr
from flowtrust import Example, Verdict, report

from demo.examples import EXAMPLES
from demo.fragments import ASSETS, fragment, html_block
from demo.service import DEFAULT_RISK, MAX_CHARACTERS, Service, explain, from_form, without

Updates: TypeAlias = Iterator[dict[Any, Any]]

_MAX_UPLOAD_BYTES = 4 * MAX_CHARACTERS["context"]  # as much as UTF-8 could need
_EXPIRED = fragment("error", "The server no longer has this result; press Check again.")
# On a phone the result is below the form.
_SCROLL_TO_RESULT = """() => {
    const outputs = document.getElementById("outputs");
    const top = outputs.getBoundingClientRect().top;
    if (top < 0 || top > innerHeight / 2) outputs.scrollIntoView({behavior: "smooth"});
}"""


@dataclass(frozen=True)
class Shown:
    """What one visitor is looking at.

    Once evidence has been removed, `whole` is the result from before the first removal.
    """

    example: Example
    verdict: Verdict
    whole: "Shown | None"
    removed: tuple[str, ...]


class Workbench:
    """The first tab. Whatever belongs to one visitor lives in the state `shown`."""

    def __init__(self, service: Service) -> None:
        self.service, self.shown = service, gr.State()
        with gr.Row(elem_id="examples"):
            self.examples = {gr.Button(name, size="sm"): one for name, one in EXAMPLES.items()}
        with gr.Row():
            with gr.Column(elem_id="inputs"):
                self._lay_out_inputs()
            with gr.Column(elem_id="outputs"):
                self.status = html_block("")
                with gr.Row(elem_id="tools", visible=False) as self.tools:
                    self.remove = gr.Button("Remove the top evidence", size="md")
                    self.restore = gr.Button("Put it back", size="md", visible=False)
                self.result = html_block(fragment("welcome"))
        self._connect()

    def _lay_out_inputs(self) -> None:
        self.question = gr.Textbox(label="Question", max_lines=4)
        self.passages = gr.Textbox(
            label="Passages",
            info=f"A blank line between each; {MAX_CHARACTERS['context']:,} characters at most.",
            lines=8,
            max_lines=14,
        )
        self.answer = gr.Textbox(
            label="Answer to judge (optional)", placeholder="Leave empty to let the model answer"
        )
        self.risk = gr.Slider(
            5,
            60,
            round(100 * DEFAULT_RISK),
            step=5,
            label="Risk you accept, in %",
            info="How many of the accepted answers may be wrong.",
            buttons=[],
        )
        with gr.Row():
            self.upload = gr.Button("Upload text files", size="md", min_width=120)
            self.submit = gr.Button("Check", size="md", variant="primary", min_width=120)

    def _connect(self) -> None:
        # The browser runs an event's listeners in turn, so the instant ones come first.
        form = [self.question, self.passages, self.answer]
        asking = [self.submit.click, self.question.submit, self.answer.submit]
        starts = [*asking, *(button.click for button in self.examples)]
        in_browser = partial(gr.on, api_visibility="private")
        in_browser(starts, None, js=_SCROLL_TO_RESULT)
        # The server sends nothing while a request is queued, so the browser shows this status.
        waiting = json.dumps(fragment("working", "Waiting for the model…"))
        waits = [*starts, self.remove.click, self.restore.click]
        in_browser(waits, None, None, self.status, js=f"() => {waiting}")
        upload = (ASSETS / "upload.js").read_text("utf-8")
        upload = f"(passages) => ({upload})(passages, {_MAX_UPLOAD_BYTES})"
        in_browser(self.upload.click, None, self.passages, [self.passages, self.status], js=upload)
        # Gradio updates the result in place, so the word chosen in the old one must be cleared.
        reset = "() => document.querySelector('.flowtrust')?.reset()"
        in_browser(self.result.change, None, js=reset)

        # One queue for all visitors and the API, as there is one model.
        on_server = partial(
            gr.on,
            outputs=[self.shown, self.status, self.tools, self.restore, self.result],
            show_progress="hidden",
            api_visibility="private",
            concurrency_id="model",
            trigger_mode="always_last",
        )
        on_server(asking, self.check, [*form, self.risk])
        for button, example in self.examples.items():
            texts = example.question, "\n\n".join(example.passages), ""
            in_browser(button.click, None, None, form, js=f"() => {json.dumps(texts)}")
            on_server(button.click, partial(self.check, *texts), self.risk)
        on_server(self.remove.click, self.remove_evidence, [self.shown, self.risk])
        on_server(self.restore.click, self.restore_evidence, [self.shown, self.risk])
        on_server(self.risk.change, self.decide_again, [self.shown, self.risk])

    def check(self, question: str, passages: str, answer: str, risk: float) -> Updates:
        yield from self._show(lambda: from_form(question, passages, answer), risk)

    def remove_evidence(self, shown: Shown | None, risk: float) -> Updates:
        if shown is None or not shown.verdict.evidence:
            yield {self.status: _EXPIRED if shown is None else ""}
            return
        top = shown.verdict.evidence[0]
        removal = partial(without, shown.example, top)
        yield from self._show(removal, risk, shown.whole or shown, (*shown.removed, top.text))

    def restore_evidence(self, shown: Shown | None, risk: float) -> Updates:
        if shown is None:
            yield {self.status: _EXPIRED}
            return
        yield from self._show(lambda: (shown.whole or shown).example, risk)

    def decide_again(self, shown: Shown | None, risk: float) -> Updates:
        if shown is None:
            yield {self.status: gr.skip()}
            return
        yield from self._show(lambda: shown.example, risk, shown.whole, shown.removed)

    def _show(
        self,
        ask: Callable[[], Example],
        risk: float,
        whole: Shown | None = None,
        removed: tuple[str, ...] = (),
    ) -> Updates:
        """Show progress, and then the verdict on the example from `ask`, or an error message."""
        try:
            example = ask()
            if not self.service.loaded:
                step = "Loading the models. The first start also downloads them…"
                yield {self.status: fragment("working", step)}
                self.service.wait()
            yield {self.status: fragment("working", "Answering, and following the information…")}
            verdict = self.service.assess(example, (risk or 0) / 100)
        except Exception as error:
            yield {self.status: fragment("error", explain(error))}
            return
        yield {
            self.shown: Shown(example, verdict, whole, removed),
            self.status: fragment("change", removed, whole.verdict, verdict) if whole else "",
            self.tools: gr.Row(visible=bool(verdict.evidence or removed)),
            self.restore: gr.Button(visible=bool(removed)),
            self.result: report.fragment(verdict) + fragment("download", verdict.to_html()),
        }
