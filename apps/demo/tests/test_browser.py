"""The page in Chromium, with a real model. No confidence is pinned: calibrators get refitted."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = [pytest.mark.browser, pytest.mark.real]

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 120_000  # milliseconds: the first verdict may wait for downloads and compilation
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


def deepest(page):
    """The context word that is shaded most, as the browser computes it."""
    return page.locator(".ft-text .ft-used").evaluate_all(
        """words => words.map(w => [+getComputedStyle(w).getPropertyValue("--depth"), w.innerText])
                         .sort((a, b) => b[0] - a[0])[0][1]"""
    )


def test_the_false_sentence_is_marked_and_the_true_answer_is_accepted(visit, tmp_path):
    page = visit()
    decision = page.locator(".ft-decision:visible")
    press(page, "One false sentence")
    expect(decision).to_have_text("✕ Don't rely on this answer")
    states = page.locator(".ft-sentence > summary > b")
    expect(states).to_contain_text(["Supported", "Contradicted", "Supported"])
    expect(page.locator(".ft-sentence mark")).to_contain_text("41")
    expect(page.locator(".ft-sides:visible p")).to_contain_text(["41", "14"])
    first = page.locator(".ft-sentence").first
    expect(first.locator(".ft-quote").first).to_be_hidden()
    first.locator("summary").click()
    expect(first.locator(".ft-quote:visible").first).to_contain_text("opens at nine")

    press(page, "All true")
    expect(decision).to_have_text("✓ Accept this answer")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.get_by_role("slider").fill("55")
    expect(page.locator(".ft-reason:visible")).to_contain_text("55%")
    assert not [url for url in requests if "queue/join" in url]
    saved = saved_report(page, visit, tmp_path)
    assert saved.locator(".ft-summary").inner_text() == page.locator(".ft-summary").inner_text()
    expect(saved.locator("body")).to_contain_text("The café on the roof")

    press(page, "Follow it through the layers")
    page.locator(".ft-internals > summary").click()
    expect(page.locator(".ft-reason:visible")).to_contain_text("55%")
    page.locator(".ft-answer label", has_text="free").click()
    expect(page.locator(".ft-flow .ft-warning:visible")).to_contain_text("first 16 tokens")


def test_the_models_answer_its_evidence_removed_and_its_report(visit, tmp_path):
    page = visit()
    answer, confidence = page.locator(".ft-answer"), page.locator(".ft-confidence:visible")
    press(page, "The model answers")
    expect(answer).to_contain_text("Korda")
    expect(page.locator(".ft-decision:visible")).to_contain_text("Accept")
    expect(page.locator(".ft-context")).to_be_visible()
    expect(page.locator(".ft-flow")).to_be_hidden()
    page.get_by_role("slider").fill("5")
    expect(page.locator(".ft-reason:visible")).to_contain_text("The lowest that can is")
    before = confidence.inner_text()

    press(page, "Remove the top evidence")
    expect(page.locator(".demo-change del")).to_contain_text("Korda")
    expect(page.locator(".demo-change")).to_contain_text(f"{before} → {confidence.inner_text()}")
    upload(page, None)
    saved = saved_report(page, visit, tmp_path)
    for one in page, saved:
        expect(one.locator(".demo-change del")).to_contain_text("Korda")
    origin = r"on \d{4}-\d\d-\d\d, with the model \S+360M\S+ and the calibrator \w{10}"
    expect(saved.locator("body")).to_contain_text(re.compile(origin))
    expect(saved.locator(".ft-text .ft-used").first).to_have_css("print-color-adjust", "exact")
    press(page, "Put it back")
    expect(answer).to_contain_text("Korda")
    expect(page.locator("#remove")).to_be_focused()

    press(page, "Passages disagree")
    page.get_by_role("slider").fill("55")
    expect(page.locator(".ft-reason:visible")).to_contain_text("disagree")
    expect(page.locator(".ft-decision:visible")).to_contain_text("Don't rely")

    page.get_by_role("tab", name="How well it works").click()
    expect(page.locator(".demo-table:visible")).to_have_count(3)
    expect(page.locator(".demo-plots img:visible")).to_have_count(3)
    page.wait_for_function(
        "[...document.querySelectorAll('figure img')].every(i => i.naturalWidth)"
    )


def test_two_visitors_at_once_and_each_words_own_sources(visit):
    first = visit()
    second = visit(viewport={"width": 390, "height": 700}, color_scheme="dark")
    press(second, "In Arabic")
    filler = "Sheep graze by the lane in spring, and the hedges are cut in autumn. " * 14
    ask(first, "Who designed the dam?", f"{filler}\n\nThe Vell dam was designed by Ilse Korda.")

    expect(first.locator(".ft-answer")).to_contain_text("Korda")
    first.locator(".ft-answer label", has_text="Korda").click()
    expect(first.locator(".ft-sources:visible .ft-quote").first).to_contain_text("Korda")
    assert deepest(first) == "Korda"
    expect(first.locator(".ft-used", has_text="Korda")).to_be_in_viewport()
    press(first, "Back to the whole answer")
    expect(first.locator(".ft-answer :checked")).to_have_count(0)
    expect(first.get_by_role("button", name="Back to the whole answer")).to_be_focused()

    expect(second.locator(".ft-question")).to_contain_text("متحف")
    expect(second.locator(".ft-summary .ft-warning")).to_contain_text("Not calibrated")
    expect(second.locator(".ft-text").first).to_have_css("direction", "rtl")
    expect(second.locator(".ft-answer")).to_have_css("text-align", "start")
    expect(second.locator(".flowtrust")).to_have_css("color-scheme", "dark")
    expect(second.locator(".ft-decision:visible")).to_be_in_viewport()
    second.locator(".ft-internals > summary").click()
    expect(second.locator("svg.ft-narrow")).to_be_visible()
    assert second.evaluate("document.documentElement.scrollWidth") <= 390


def test_typed_text_outlives_a_reload_and_an_example_and_an_old_result_is_marked(visit):
    page = visit()
    box, old = page.get_by_role("textbox", name="Passages"), page.locator(".demo-old")
    box.fill("My own passage.")
    page.wait_for_function("sessionStorage.form?.includes('My own')")
    page.reload()
    expect(box).to_have_value("My own passage.")
    press(page, "One false sentence")
    expect(page.locator(".ft-sides")).to_be_visible()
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
