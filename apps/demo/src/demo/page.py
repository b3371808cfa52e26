"""The server: two tabs and the HTTP API."""

from typing import Any

import gradio as gr
from gradio.events import api

from demo import figures, plots
from demo.fragments import ASSETS, fragment, html_block
from demo.service import Service, checked, explain
from demo.workbench import Workbench


def serve(service: Service, host: str, port: int, open_browser: bool) -> gr.Blocks:
    """Start the server in a thread. No environment variable can make it public or remote."""
    page = gr.Blocks(title="Flowtrust", analytics_enabled=False, fill_width=True)
    with page:
        html_block(fragment("header"))
        with gr.Tab("Check an answer"):
            Workbench(service, page)
        with gr.Tab("How well it works"):
            _add_figures(service, page)
        _add_api(service)
    page.queue(max_size=32).launch(
        server_name=host,
        server_port=port,
        inbrowser=open_browser,
        prevent_thread_lock=True,
        quiet=True,
        share=False,
        ssr_mode=False,
        mcp_server=False,
        run_history=False,
        enable_monitoring=False,
        max_file_size=1,  # files arrive inside a request, so none is stored
        state_session_capacity=256,
        footer_links=[],
        theme=_theme(),
        css=(ASSETS / "page.css").read_text("utf-8"),
        head=f"<script>{(ASSETS / 'page.js').read_text('utf-8')}</script>",
    )
    return page


def _add_figures(service: Service, page: gr.Blocks) -> None:
    """Which figures apply is known only once the verifier has loaded."""
    published = figures.published()

    def of_verifier() -> str:
        try:
            models = service.assessor(generator=False).result().describe()
        except Exception as error:
            return fragment("lead", explain(error))
        return fragment("verifier_figures", figures.of_verifier(published, models))

    block = html_block(fragment("lead", "The verifier's figures appear once it has loaded."))
    html_block(fragment("own_figures", published["own"], plots.draw(*plots.read_scores())))
    page.load(of_verifier, outputs=block, show_progress="hidden", api_visibility="private")


def _add_api(service: Service) -> None:
    def assess(
        question: str, context: list[str], answer: str | None = None, max_risk: float | None = None
    ) -> dict[str, Any]:
        """Answer from a list of passages, or judge the answer given. Returns a verdict's fields."""
        try:
            return service.assess(checked(question, context, answer), max_risk).to_dict()
        except Exception as error:
            raise gr.Error(explain(error), print_exception=False) from None

    api(assess, api_name="assess", concurrency_id="model")


def _theme() -> gr.Theme:
    """The system's own fonts, and the colours of the report."""
    theme = gr.themes.Default(
        primary_hue="sky",
        neutral_hue="slate",
        radius_size="lg",
        font=[gr.themes.Font("system-ui"), gr.themes.Font("sans-serif")],
        font_mono=[gr.themes.Font("ui-monospace"), gr.themes.Font("monospace")],
    )
    return theme.set(
        body_background_fill="#f4f6f9",
        body_background_fill_dark="#0b0f19",
        body_text_color_subdued="#5a6678",
        body_text_color_subdued_dark="#9ca8ba",
        block_background_fill_dark="#161c29",
        color_accent="#0284c7",
        button_primary_background_fill="#0069a8",
        button_primary_background_fill_dark="#1570b0",
        button_primary_border_color="#0069a8",
    )
