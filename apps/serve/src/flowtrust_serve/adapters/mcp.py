"""The `flowtrust-mcp` command: one tool for an agent, over standard input and output."""

from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any

import typer
from flowtrust import Example, FlowtrustError
from flowtrust.cli import CalibratorFolder, Device, Verifier, terminal

from flowtrust_serve.engine import Engine
from flowtrust_serve.faults import FaultError
from flowtrust_serve.settings import Asked, Limits, Loading
from flowtrust_serve.sizing import sized

if TYPE_CHECKING:
    from mcp.server import MCPServer

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def build(load: Callable[[], Engine]) -> "MCPServer":
    """The models load at the first call, since a client gives a server only seconds to start."""
    try:
        from mcp.server import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
        from mcp.types import ToolAnnotations
    except ImportError:
        raise FlowtrustError("The MCP server needs flowtrust-serve[mcp]; install that.") from None
    server, engine, loading = MCPServer("flowtrust", log_level="WARNING"), cache(load), Lock()

    @server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    def check_answer(
        answer: str, passages: list[str], question: str = "", max_risk: float | None = None
    ) -> dict[str, Any]:
        """Check each sentence of an answer against the passages that it should rest on.

        Give the passages word for word, as they were retrieved. If `passes` is false, `feedback`
        says what to change, and `trimmed` is the answer without its unsound sentences.
        """
        try:
            job = sized(
                Example(question, tuple(passages), answer=answer), Asked(max_risk), Limits()
            )
            with loading:
                [result] = engine().assess([job])
            if isinstance(result, FlowtrustError):
                raise result
        except (FlowtrustError, FaultError) as error:
            raise ToolError(str(error)) from None
        verdict = result.verdict
        return {
            "passes": verdict.passes,
            "confidence": verdict.confidence,
            "calibrated": verdict.calibrated,
            "decision": verdict.decision,
            "certified": verdict.certified,
            "sentences": [
                {"text": one.text, "state": one.state, "confidence": one.confidence}
                for one in verdict.sentences
            ],
            "caveats": verdict.caveats,
            "feedback": verdict.feedback(),
            "trimmed": verdict.trimmed(),
        }

    return server


@app.command()
def serve(
    verifier: Verifier = None, calibrator: CalibratorFolder = None, device: Device = "auto"
) -> None:
    """Offer the tool check_answer to an MCP client."""
    build(lambda: Engine(Loading(calibrator=calibrator, device=device, verifier=verifier))).run()


def main() -> None:
    terminal.run(app)
