"""Other tools' contracts. `test_integrations.py` has LiteLLM and promptfoo themselves."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

FACT, FALSE = "The big pool opens at nine.", "The sauna is gratis for Drogo."
MESSAGES = [{"role": "system", "content": FACT}, {"role": "user", "content": f"{FALSE} Is it?"}]


def guardrail(server, kind, call="a", **more):
    body = {"input_type": kind, "litellm_call_id": call, **more}
    return server.http.post("/beta/litellm_basic_guardrail_api", json=body).json()


def test_the_guardrail_keeps_each_calls_sources_for_its_reply(serve):
    server, none = serve(), {"action": "NONE"}
    assert guardrail(server, "request", structured_messages=MESSAGES) == none
    assert guardrail(server, "request", "b", structured_messages=MESSAGES[1:]) == none
    assert guardrail(server, "response", texts=[FACT, ""]) == none
    blocked = {"action": "BLOCKED", "blocked_reason": "No idea."}
    assert guardrail(server, "response", texts=[FACT, FALSE]) == blocked
    assert guardrail(server, "response", "b", texts=[FACT]) == blocked
    assert "pre_call" in guardrail(server, "response", "c", texts=[FACT])["blocked_reason"]
    trimmed = {"action": "GUARDRAIL_INTERVENED", "texts": [FACT]}
    for on_fail, action in ("trim", trimmed), ("flag", none):
        options = {"additional_provider_specific_params": {"on_fail": on_fail}}
        assert guardrail(server, "response", texts=[f"{FALSE} {FACT}"], **options) == action
    assert guardrail(server, "other")["kind"] == "bad_input"


@pytest.mark.parametrize(
    "context",
    [
        {"prompt": FALSE, "vars": {"context": FACT, "query": "When?"}},
        {"prompt": json.dumps(MESSAGES), "vars": {}},
        {"prompt": f"Context: {FACT}\nQuestion: {FALSE} Is it?"},
    ],
)
def test_the_webhook_always_says_whether_an_output_passes(serve, context):
    def grade(output, server):
        return server.http.post("/v1/promptfoo", json={"output": output, "context": context}).json()

    server = serve()
    sound = grade(FACT, server)
    assert sound.pop("score") > 0.5 > grade(FALSE, server)["score"]
    assert sound == {"pass": True, "reason": "Every sentence is sound."}
    for output in FALSE, {"note": FALSE}:
        assert grade(output, server)["pass"] is False
        assert FALSE in grade(output, server)["reason"]
    assert grade("", server)["pass"] is grade(FACT, serve(loaded=False))["pass"] is False


def test_an_mcp_client_finds_one_tool_and_gets_a_verdict_or_a_sentence(calibrator):
    program, flags = Path(sys.executable).with_name("flowtrust-mcp"), [f"--calibrator={calibrator}"]
    server = StdioServerParameters(command=str(program), args=flags, env=dict(os.environ))

    async def use():
        async with Client(server) as client:
            [tool] = (await client.list_tools()).tools
            answers = f"{FACT} {FALSE}", "- a\n" * 300
            return [
                await client.call_tool(tool.name, {"answer": answer, "passages": [FACT]})
                for answer in answers
            ]

    good, bad = asyncio.run(use())
    found = good.structured_content
    assert (found["passes"], found["trimmed"], FALSE in found["feedback"]) == (False, FACT, True)
    assert bad.is_error
    assert "more than 200 sentences" in bad.content[0].text
