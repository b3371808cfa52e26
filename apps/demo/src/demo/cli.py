"""The `demo` command. Slow imports are inside the function, so that --help is instant."""

from typing import Annotated

import typer
from flowtrust.cli import CalibratorFolder, Device, Model, Reranker, Verifier, listening, terminal

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def demo(
    host: Annotated[
        str, typer.Option(help="The address to listen on. The page has no login.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 7860,
    browser: Annotated[bool, typer.Option(help="Open the page, if run at a terminal.")] = True,
    verifier: Verifier = None,
    model: Model = None,
    reranker: Reranker = None,
    calibrator: CalibratorFolder = None,
    device: Device = "auto",
) -> None:
    """Serve a page that shows whether to believe an answer, and why."""
    listening(host, port).close()
    from demo.page import serve
    from demo.service import Service

    service = Service()
    page = serve(service, host, port, browser and terminal.errors.is_terminal)
    try:
        terminal.errors.print(f"The page is at {page.local_url} (Ctrl-C stops it).")
        service.load(model, device, verifier=verifier, reranker=reranker, calibrator=calibrator)
        terminal.errors.print("The models are loaded.")
        page.block_thread()
    finally:
        page.close(verbose=False)


def main() -> None:
    terminal.run(app)
