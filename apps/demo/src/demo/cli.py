"""The `demo` command. Slow imports are inside the function, so that --help is instant."""

import socket
from typing import Annotated

import typer
from flowtrust import FlowtrustError
from flowtrust.cli import CalibratorFolder, Device, Model, Reranker, terminal

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def demo(
    host: Annotated[
        str, typer.Option(help="The address to listen on. The page has no login.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 7860,
    browser: Annotated[bool, typer.Option(help="Open the page, if run at a terminal.")] = True,
    model: Model = None,
    reranker: Reranker = None,
    calibrator: CalibratorFolder = None,
    device: Device = "auto",
) -> None:
    """Serve a page that shows whether to believe an answer, and why."""
    _check_free(host, port)
    from demo.page import serve
    from demo.service import Service

    service = Service()
    page = serve(service, host, port, browser and terminal.errors.is_terminal)
    try:
        terminal.errors.print(f"The page is at {page.local_url} (Ctrl-C stops it).")
        service.load(model, reranker, calibrator, device)
        terminal.errors.print("The models are loaded.")
        page.block_thread()
    finally:
        page.close(verbose=False)


def _check_free(host: str, port: int) -> None:
    """Fail at once if the address can't be used, before the seconds that Gradio takes to import."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host.strip("[]"), port), family=family).close()
    except OSError as error:
        raise FlowtrustError(
            f"Can't listen on {host}, port {port}; choose another --port or --host."
        ) from error


def main() -> None:
    terminal.run(app)
