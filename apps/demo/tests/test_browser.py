"""The page in Chromium, on the tiny models."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.browser

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 60_000  # milliseconds: the first verdict waits for the models
MARKUP = "<img src=x onerror=alert(1)> <b>Korda</b> ${7*7} {{7*7}}"


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium")
    assert path, "These tests need Chromium on PATH; on Debian, `apt-get install chromium`."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(chromium, address):
    """Opens a page as a new visitor. No page may ask another server for anything, or misbehave."""
    contexts, faults = [], []

    def open_page(url=address, **options):
        contexts.append(chromium.new_context(reduced_motion="reduce", **options))
        contexts[-1].set_default_timeout(PATIENCE)
        elsewhere = re.compile(rf"^(?!{re.escape(address)}/|file:|blob:)")
        contexts[-1].route(elsewhere, lambda route: (faults.append(route.request), route.abort()))
        page = contexts[-1].new_page()
        page.on("websocket", lambda socket: faults.append(socket))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def ask(page, question, passages, answer=""):
    for label, text in (("Question", question), ("Passages", passages), ("Answer to", answer)):
        page.get_by_role("textbox", name=label).fill(text)
    press(page, "Check")


def upload(page, content, name="notes.txt"):
    with page.expect_file_chooser() as chooser:
        press(page, "Add files")
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    chooser.value.set_files([] if content is None else file)


def saved_report(page, visit, folder):
    with page.expect_download() as download:
        page.get_by_role("link", name="Save this report").click()
    download.value.save_as(folder / "report.html")
    return visit((folder / "report.html").as_uri())


def test_the_false_sentence_is_marked_and_the_true_answer_is_accepted(visit, tmp_path):
    page, passages = visit(), "The mill was built by Rollo. It is on the river."
    decision = page.locator(".ft-decision:visible")
    ask(page, "", passages, "The mill was built by Emma. It is on the river.")
    expect(decision).to_have_text("✕ Don't rely on this answer")
    expect(page.locator(".ft-sentence > summary > b")).to_contain_text(
        ["Contradicted", "Supported"]
    )
    ask(page, "", passages, passages)
    expect(decision).to_have_text("✓ Accept this answer")
    saved = saved_report(page, visit, tmp_path)
    assert saved.locator(".ft-summary").inner_text() == page.locator(".ft-summary").inner_text()


def test_typed_text_outlives_a_reload_and_an_example_and_an_old_result_is_marked(visit):
    page = visit()
    box, old = page.get_by_role("textbox", name="Passages"), page.locator(".demo-old")
    box.fill("My own passage.")
    page.wait_for_function("sessionStorage.form?.includes('My own')")
    page.reload()
    expect(box).to_have_value("My own passage.")
    press(page, "One false sentence")
    expect(page.locator(".ft-sentences")).to_be_visible()
    expect(old).to_be_hidden()
    press(page, "Bring back my text")
    expect(box).to_have_value("My own passage.")
    expect(old).to_be_visible()
    press(page, "Check")
    expect(page.locator(".demo-error")).to_contain_text("Paste an answer to check")
    upload(page, b"More.")
    expect(box).to_have_value("My own passage.\n\nMore.")
    expect(old).to_be_visible()


def test_bad_input_uploads_and_markup(visit):
    page = visit()
    alert = page.locator(".demo-error")
    press(page, "Check")
    expect(alert).to_have_text("Paste or upload at least one passage, or choose an example.")
    ask(page, "Who?", "word " * 9000)
    expect(alert).to_contain_text("The passages have 44,999 characters")
    page.get_by_role("textbox", name="Passages").fill("Orla.")
    upload(page, b"a" * 10_000_001)
    expect(alert).to_contain_text("10 MB")
    upload(page, b"", "<b>.txt")
    expect(alert).to_contain_text("“<b>.txt” has no text")

    upload(page, f"Né {MARKUP}".encode("utf-8-sig"))
    expect(page.get_by_role("textbox", name="Passages")).to_have_value(f"Orla.\n\nNé {MARKUP}")
    page.get_by_role("textbox", name="Question").fill(f"'{MARKUP}")
    page.get_by_role("textbox", name="Answer to").fill(MARKUP)
    press(page, "Check")
    press(page, "Follow it through the layers")
    for part in (".ft-question", ".ft-summary .ft-answer", ".ft-rows"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("#outputs img")).to_have_count(0)
    expect(alert).to_have_count(0)
    expect(page.locator(".demo-old")).to_be_hidden()
