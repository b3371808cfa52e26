"""The first tab: its controls, and what each one does. assets/page.js has the browser's half."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import gradio as gr
from flowtrust import FlowtrustError

from demo import uploads
from demo.cuts import Cuts
from demo.examples import EXAMPLES
from demo.fragments import fragment, html_block
from demo.service import DEFAULT_RISK, MAX_CHARACTERS, RISKS, Service, explain, from_form
from demo.shown import Shown

Updates: TypeAlias = Iterator[dict[Any, Any]]

_EXPIRED = fragment("error", "The server no longer has this result; press Check again.")


class Workbench:
    """The first tab. Whatever belongs to one visitor lives in the state `shown`."""

    def __init__(self, service: Service, page: gr.Blocks) -> None:
        self.service, self.shown = service, gr.State()
        with gr.Row(elem_id="examples"):
            self.examples = {gr.Button(name, size="sm"): one for name, one in EXAMPLES.items()}
            self.take_back = gr.Button("Bring back my text", size="sm", elem_id="take-back")
        with gr.Row():
            with gr.Column(elem_id="inputs"):
                self._lay_out_inputs()
            with gr.Column(elem_id="outputs"):
                self.status = html_block("")
                self.result = html_block(fragment("welcome"))
                with gr.Row(elem_id="tools", visible=False) as self.tools:
                    self.remove = gr.Button("Remove the top evidence", elem_id="remove")
                    self.restore = gr.Button("Put it back", visible=False)
                    self.trace = gr.Button("Follow it through the layers", visible=False)
        self._connect_browser(page)
        self._connect_server()

    def _lay_out_inputs(self) -> None:
        self.passages = gr.Textbox(
            label="Passages",
            info=f"A blank line between each; {MAX_CHARACTERS['context']:,} characters at most.",
            lines=6,
            max_lines=12,
        )
        self.question = gr.Textbox(label="Question", placeholder="Not needed for a summary")
        self.answer = gr.Textbox(
            label="Answer to check",
            placeholder="Paste any assistant's answer, or leave this empty for a small model's own",
            lines=4,
            max_lines=10,
        )
        self.form = [self.question, self.passages, self.answer]
        with gr.Row():
            self.upload = gr.Button("Add files", size="md", min_width=120)
            self.submit = gr.Button("Check", size="md", variant="primary", min_width=120)
        html_block(fragment("risk", RISKS, DEFAULT_RISK))
        self.files = gr.Textbox(visible=False)

    def _connect_browser(self, page: gr.Blocks) -> None:
        # The browser runs an event's listeners in turn, so the instant ones come first.
        on, form = partial(gr.on, fn=None, api_visibility="private"), self.form
        starts = [self.submit.click, self.question.submit, *(one.click for one in self.examples)]
        on(starts, js="() => demo.scrollToResult()")
        # The server sends nothing while a request is queued, so the browser shows this status.
        waiting = json.dumps(fragment("working", "Waiting for the model…"))
        on(
            [*starts, self.remove.click, self.trace.click],
            outputs=self.status,
            js=f"() => {waiting}",
        )
        on(self.restore.click, js="() => document.getElementById('remove').focus()")
        on([one.change for one in form], inputs=form, js="(...form) => demo.formChanged(form)")
        on(self.result.change, js="() => demo.resultChanged()")
        on(page.load, outputs=form, js="() => demo.formBeforeReload()")
        on(self.take_back.click, outputs=form, js="() => demo.takeBack()")
        for button, texts in self._example_forms():
            fill = f"(...form) => demo.showExample(form, {json.dumps(texts)})"
            on(button.click, inputs=form, outputs=form, js=fill)

    def _connect_server(self) -> None:
        outputs = [self.shown, self.status, self.tools, self.restore, self.trace, self.result]
        on = partial(gr.on, outputs=outputs, show_progress="hidden", api_visibility="private")
        # One queue for all visitors and the API, as they share the models.
        queued = partial(on, concurrency_id="model", trigger_mode="always_last")
        queued([self.submit.click, self.question.submit], self.check, self.form)
        for button, texts in self._example_forms():
            queued(button.click, partial(self.check, *texts))
        queued(self.remove.click, self.remove_evidence, self.shown)
        queued(self.trace.click, self.follow, self.shown)
        on(self.restore.click, self.restore_evidence, self.shown)
        on(
            self.upload.click,
            self.add_files,
            [self.passages, self.files],
            outputs=[self.passages, self.status],
            js=f"async (passages) => [passages, await demo.chooseFiles({uploads.MAX_BYTES})]",
        )

    def _example_forms(self) -> Iterator[tuple[gr.Button, tuple[str, str, str]]]:
        for button, one in self.examples.items():
            yield button, (one.question, "\n\n".join(one.passages), one.answer or "")

    def check(self, question: str, passages: str, answer: str) -> Updates:
        form = question, passages, answer
        yield from self._assess(form, lambda: Cuts(from_form(*form)))

    def remove_evidence(self, shown: Shown | None) -> Updates:
        if shown is None or not shown.verdict.evidence:
            yield {self.status: _EXPIRED if shown is None else ""}
            return
        removal = partial(shown.cuts.without, shown.verdict.evidence[0])
        yield from self._assess(shown.form, removal, shown.before or shown)

    def follow(self, shown: Shown | None) -> Updates:
        if shown is None:
            yield {self.status: _EXPIRED}
            return
        yield from self._assess(shown.form, lambda: shown.cuts, shown.before, whole=True)

    def restore_evidence(self, shown: Shown | None) -> dict[Any, Any]:
        return {self.status: _EXPIRED} if shown is None else self._showing(shown.before or shown)

    def add_files(self, passages: str, files: str) -> tuple[Any, Any]:
        if files == "[]":  # the choice was cancelled
            return gr.skip(), gr.skip()
        try:
            return uploads.with_files(passages or "", files), ""
        except FlowtrustError as error:
            return gr.skip(), fragment("error", str(error))

    def _assess(
        self,
        form: tuple[str, str, str],
        ask: Callable[[], Cuts],
        before: Shown | None = None,
        whole: bool = False,
    ) -> Updates:
        """Show progress, and then the verdict on what `ask` gives, or an error message."""
        try:
            example = (cuts := ask()).example
            if not (assessor := self.service.assessor(whole or example.answer is None)).done():
                step = "Loading the models. The first start also downloads them…"
                yield {self.status: fragment("working", step)}
            model, own = str(assessor.result().describe()["model"]), example.answer is None
            yield {self.status: fragment("working", "Answering…" if own else "Checking…")}
            by_risk = self.service.assess_at(example, RISKS, brief=not (own or whole))
            if whole and by_risk[DEFAULT_RISK].view is None:
                raise FlowtrustError("These passages are too long to follow through the layers.")
        except Exception as error:
            yield {self.status: fragment("error", explain(error))}
            return
        yield self._showing(Shown(form, cuts, by_risk, model, before))

    def _showing(self, shown: Shown) -> dict[Any, Any]:
        return {
            self.shown: shown,
            self.status: "",
            self.tools: gr.Row(visible=bool(shown.verdict.evidence or shown.before)),
            self.restore: gr.Button(visible=shown.before is not None),
            self.trace: gr.Button(visible=shown.traceable),
            self.result: shown.html(),
        }
