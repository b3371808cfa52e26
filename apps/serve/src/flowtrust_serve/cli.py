"""The `flowtrust-serve` command. Slow imports wait, so that --help is instant."""

import os
from pathlib import Path
from typing import Annotated

import typer
from flowtrust import FlowtrustError
from flowtrust.cli import CalibratorFolder, Device, Model, Reranker, Verifier, listening, terminal

from flowtrust_serve.settings import Asked, Limits, Loading, OnFail, Policy, Settings, is_loopback

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
_KEY, _LIMITS = "FLOWTRUST_API_KEY", Limits()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    upstream: Annotated[
        str | None, typer.Option(metavar="URL", help="Also be a proxy for this OpenAI base URL.")
    ] = None,
    max_risk: Annotated[
        float | None, typer.Option(help="For requests that name none, such as 0.2.")
    ] = None,
    on_fail: Annotated[
        OnFail, typer.Option(help="What the proxy does with a reply that fails.")
    ] = Policy.on_fail,
    fallback: Annotated[
        str, typer.Option(help="Is sent in place of a reply that is withheld.")
    ] = Policy.fallback,
    log: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add each row and its verdict to this JSON Lines file."),
    ] = None,
    is_open: Annotated[
        bool, typer.Option("--open", help="Serve anyone on a public address, without a key.")
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="On the loopback address, take this Host or Origin too."),
    ] = None,
    verifier: Verifier = None,
    model: Model = None,
    reranker: Reranker = None,
    calibrator: CalibratorFolder = None,
    device: Device = "auto",
    queue: Annotated[
        int, typer.Option(min=1, help="The most rows that may wait.")
    ] = _LIMITS.queue_rows,
    max_tokens: Annotated[
        int, typer.Option(min=1, help="The largest row, at four bytes to a token.")
    ] = _LIMITS.row_tokens,
    max_sentences: Annotated[
        int, typer.Option(min=1, help="The most sentences, items and rows in an answer.")
    ] = _LIMITS.row_statements,
    ray: Annotated[
        str | None,
        typer.Option(metavar="[ADDRESS]", help="Run the models on Ray: here, or on that cluster."),
    ] = None,
    replicas: Annotated[
        int | None, typer.Option(min=1, help="How many copies on Ray. By default 2.")
    ] = None,
) -> None:
    """Check answers over HTTP. If FLOWTRUST_API_KEY is set, callers must send it."""
    if replicas is not None and ray is None:
        raise typer.BadParameter("replicas run on Ray; add --ray.", param_hint="--replicas")
    if max_risk is not None and not 0 < max_risk < 1:
        raise typer.BadParameter("it must be between 0 and 1.", param_hint="--max-risk")
    if (key := os.environ.get(_KEY)) is not None and not (key := key.strip()):
        raise FlowtrustError(f"{_KEY} is blank; give it a value, or unset it to serve anyone.")
    if not fallback.strip():
        raise typer.BadParameter("it can't be blank.", param_hint="--fallback")
    if on_fail != "flag" and upstream is None:
        raise typer.BadParameter("only the proxy acts; add --upstream.", param_hint="--on-fail")
    if not (is_loopback(host) or key or is_open):
        raise FlowtrustError(f"Anyone who can reach {host} could call; set {_KEY}, or add --open.")
    limits = Limits(queue_rows=queue, row_tokens=max_tokens, row_statements=max_sentences)
    hosts = tuple(name.lower() for name in allow_host or ()) if is_loopback(host) else None
    policy = Policy(on_fail, fallback)
    settings = Settings(limits, Asked(max_risk), upstream, key, policy, hosts, log)
    with listening(host, port) as bound:
        from flowtrust_serve.running import run

        loading = Loading(model, reranker, calibrator, device, verifier)
        run(settings, bound, loading, ray, replicas or 2)


def main() -> None:
    terminal.run(app)
