"""Other tools themselves, from the environment that `nox -s integrations` installs."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import jinja2
import openai
import pytest
from flowtrust.chat import Chat

pytestmark = pytest.mark.integrations

FACT, MORE = "The big pool opens at nine.", "A swim costs fourteen euros."
ASKED, FALSE = "Why is the sauna free on Sundays?", "The sauna is gratis for Drogo."
MANUAL = Path(__file__).parents[3] / "docs" / "proxy.md"
# Even with its telemetry off, promptfoo reports that it is off. So it may fetch only from here.
ONLY_LOOPBACK = """
const real = globalThis.fetch;
globalThis.fetch = async (to, options) => {
  if (new URL(to.url ?? to).hostname !== "127.0.0.1") throw new Error("Not this machine.");
  return real(to, options);
};
"""


@pytest.fixture(scope="module")
def tools():
    if (folder := os.environ.get("FLOWTRUST_INTEGRATIONS")) is None:
        pytest.skip("Run `nox -s integrations`.")
    return Path(folder)


def in_manual(first_word, server):
    """The settings are the manual's own."""
    block = re.search(rf"```yaml\n({first_word}:.*?)```", MANUAL.read_text(), re.S)[1]
    return block.replace("http://127.0.0.1:8000", server.url)


def read(chat):
    return " ".join(" ".join(chat.example.passages).split()), chat.example.question, chat.obstacle


def test_haystacks_own_prompts_yield_their_documents(tools):
    [package] = tools.glob("lib/*/site-packages/haystack")
    files = "components/builders/prompt_builder", "core/super_component/super_component"
    text = "".join((package / f"{name}.py").read_text() for name in files)
    quoted = re.findall(r"""(?s)(\\"\\"\\"|\'{3})\n(.*?)\1""", text)
    templates = [one for _, one in quoted if "in documents %}" in one]
    documents = [{"content": one, "meta": {"name": "pool"}} for one in (FACT, MORE)]
    assert len(templates) >= 4
    for template in templates:
        prompt = jinja2.Template(template).render(documents=documents, query=ASKED)
        found, question, obstacle = read(Chat.of([{"role": "user", "content": prompt}]))
        assert re.sub(r"Document name: pool ", "", found) == f"{FACT} {MORE}", prompt
        assert (question.partition("\n")[0], obstacle) == (ASKED, None)


@pytest.mark.parametrize("role", ["user", "system"])
def test_open_webuis_own_prompt_yields_its_sources_and_not_its_example(tools, role):
    [file] = tools.glob("lib/*/site-packages/open_webui/config.py")
    template = re.search(r'(?s)DEFAULT_RAG_TEMPLATE = """(.*?)"""', file.read_text())[1]
    sources = f'<source id="1" name="a">{FACT}</source>\n<source id="2" name="b">{MORE}</source>'
    prompt = template.replace("{{CONTEXT}}", sources)
    turns = [(role, f"{prompt}\n{ASKED}")] if role == "user" else [(role, prompt), ("user", ASKED)]
    chat = Chat.of([{"role": own, "content": text} for own, text in turns])
    assert (read(chat), chat.example.passage_ids) == ((f"{FACT} {MORE}", ASKED, None), ("1", "2"))


def test_promptfoo_passes_a_sound_output_and_fails_a_false_one(tools, serve, tmp_path):
    (tmp_path / "loopback.mjs").write_text(ONLY_LOOPBACK)
    tests = [{"vars": {"context": FACT, "query": "When?", "said": one}} for one in (FACT, FALSE)]
    own = f"prompts: ['{{{{said}}}}']\nproviders: [echo]\ntests: {json.dumps(tests)}\n"
    (tmp_path / "promptfooconfig.yaml").write_text(own + in_manual("defaultTest", serve()))
    off = "TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"
    variables = {f"PROMPTFOO_DISABLE_{name}": "1" for name in off} | {"WEBHOOK_TIMEOUT": "60000"}
    variables["PROMPTFOO_CONFIG_DIR"] = str(tmp_path)
    line = ["node", "--import", "./loopback.mjs", tools / "node_modules/.bin/promptfoo", "eval"]
    line += ["--no-cache", "--no-write", "--output", "out.json"]
    done = subprocess.run(line, cwd=tmp_path, env=os.environ | variables, timeout=300)
    results = json.loads((tmp_path / "out.json").read_text())["results"]["results"]
    sound, false = sorted(results, key=lambda one: one["testIdx"])
    assert (done.returncode, sound["success"], false["success"]) == (100, True, False)
    assert f'"{FALSE}" is contradicted' in false["gradingResult"]["reason"]


@pytest.fixture
def litellm(tools, listening_program, tmp_path):
    @contextmanager
    def run(models, guardrails):
        listed = [
            {
                "model_name": name,
                "litellm_params": {"model": f"openai/{own}", "api_base": url, "api_key": "none"},
            }
            for name, (own, url) in models.items()
        ]
        (file := tmp_path / "litellm.yaml").write_text(
            f"model_list: {json.dumps(listed)}\n{guardrails}"
        )
        local = (
            "MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES"
        )
        variables = {f"LITELLM_LOCAL_{name}": "True" for name in local.split()}
        variables |= {"LITELLM_TELEMETRY_DISABLED": "true", "LITELLM_MASTER_KEY": "sk-sesame"}
        variables |= {"DISABLE_ADMIN_UI": "True", "HF_HUB_OFFLINE": "1"}
        line = tools / "bin" / "litellm", "--config", file
        with (
            listening_program(line, "/health/liveliness", **variables) as url,
            openai.OpenAI(base_url=url, api_key="sk-sesame", max_retries=0) as client,
        ):
            yield client.chat.completions

    return run


def received(chat, request, streams):
    """The text that arrived, and the error that ended it."""
    text = ""
    try:
        reply = chat.create(**request, stream=streams)
        for one in reply if streams else [reply]:
            for choice in one.choices:
                text += (choice.delta if streams else choice.message).content or ""
    except openai.APIError as error:
        return text, error.message
    return text, ""


@pytest.mark.real
def test_litellm_withholds_a_real_models_invention_and_passes_its_sound_reply(
    litellm, serve, shipped, writer
):
    server = serve(writer.url, engine=shipped, on_fail="block")
    guardrail = in_manual("guardrails", server).replace("default_on: true", "default_on: false")
    models = {"guarded": (writer.model, writer.url), "proxied": (writer.model, f"{server.url}/v1")}
    with litellm(models, guardrail) as chat:
        for streams in False, True:
            own = {"model": "guarded", "extra_body": {"guardrails": ["flowtrust"]}}
            assert received(chat, writer.sound.request | own, streams) == (writer.sound.written, "")
            text, error = received(chat, writer.false.request | own, streams)
            assert (text, "No idea." in error) == ("", True)
            for one, shown in (writer.sound, writer.sound.written), (writer.false, "No idea."):
                assert received(chat, one.request | {"model": "proxied"}, streams) == (shown, "")


def test_litellm_trims_a_reply_or_withholds_it(litellm, serve, upstream):
    trims = "      additional_provider_specific_params: {on_fail: trim}\n"
    trims += "      streaming_transform_mode: incremental_diff\n"
    guardrail, text = in_manual("guardrails", serve()) + trims, f"{FACT} {FALSE} {MORE}"
    messages = [{"role": "system", "content": f"{FACT} {MORE}"}, {"role": "user", "content": "Hi?"}]
    with litellm({"m": ("m", upstream.url)}, guardrail) as chat:
        upstream.replies(text)
        whole = received(chat, {"model": "m", "messages": messages}, False)
        upstream.streams(
            *re.findall(r" ?\S+", text), {"finish_reason": "stop"}, b"data: [DONE]\n\n"
        )
        streamed = received(chat, {"model": "m", "messages": messages}, True)
    assert whole == streamed == (f"{FACT} {MORE}", "")
