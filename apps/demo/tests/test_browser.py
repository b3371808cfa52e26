"""The page in Chromium, on the tiny models. Their verifier doubts a name that the source lacks."""

import re
import shutil
from contextlib import contextmanager

import pytest
from calibrate import Guarantee
from demo.fragments import fragment
from flowtrust import Evidence, Sentence, Verdict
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
PHONE = {"viewport": {"width": 390, "height": 700}, "color_scheme": "dark"}
MILL, RIVER = "The mill was built by Rollo.", "Boats go down the river to the sea."
FALSE_MILL = MILL.replace("Rollo", "Emma")
PASSAGES, TRUE, FALSE = f"{MILL}\n\n{RIVER}", f"{MILL} {RIVER}", f"{RIVER} {FALSE_MILL}"
FILLER = "Sheep graze by the lane in spring, and the hedges are cut in autumn. "
ACCEPT, ABSTAIN = "✓ Accept this answer", "✕ Don't rely on this answer"


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium")
    assert path, "These tests need Chromium on PATH; on Debian, `apt-get install chromium`."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


def is_fault(line):
    """Gradio catches the errors of an event's script, and logs them."""
    return not line.text.startswith("Failed to load resource")


@pytest.fixture
def visit(chromium, address):
    """Opens a page as a new visitor. None may ask another server for anything, or have an error."""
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
        page.on(
            "console",
            lambda line: line.type == "error" and is_fault(line) and faults.append(line.text),
        )
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def box(page, name="Passages"):
    return page.get_by_role("textbox", name=name)


def settle(page):
    page.wait_for_function("document.body.classList.contains('demo-busy') === false")


def ask(page, question, passages, answer=""):
    for label, text in (("Question", question), ("Passages", passages), ("Answer to", answer)):
        box(page, label).fill(text)
    press(page, "Check")
    settle(page)


def choose(page, words):
    page.locator(".ft-summary .ft-said", has_text=words).first.click()


@contextmanager
def slow_server(page):
    """The requests that are made within it reach the server only at its end."""
    held = []
    page.route(
        "**/queue/join*",
        lambda route: held.append(route) if held is not None else route.continue_(),
    )
    yield
    routes, held = held, None
    for route in routes:
        route.continue_()
    settle(page)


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


def test_the_risk_holds_after_a_removal_in_the_saved_report_and_after_a_reload(visit, tmp_path):
    page = visit()
    decision, reason = page.locator(".ft-decision:visible"), page.locator(".ft-reason:visible")
    ask(page, "", f"{PASSAGES}\n\nIt is said that the mill was built by Rollo.", TRUE)
    expect(decision).to_have_text(ACCEPT)
    expect(reason).to_have_text(re.compile("Both of its claims are supported, by passage . and"))
    expect(page.locator(".ft-terms:visible")).to_contain_text("no promise")
    page.get_by_role("slider").fill("10")
    expect(reason).to_contain_text("It is accepted from a risk of 20%.")
    expect(page.locator(".ft-confidence:visible")).to_have_count(0)

    choose(page, "Rollo")
    press(page, "Remove this evidence")
    expect(page.locator(".demo-change del")).to_contain_text(MILL[4:])
    saved = saved_report(page, visit, tmp_path)
    for one in page, saved:
        expect(one.locator(".ft-decision:visible")).to_have_text(ABSTAIN)
        expect(one.locator(".ft-reason:visible")).to_contain_text("a risk of 10%")
        expect(one.locator(".demo-change del")).to_contain_text(MILL[4:])
    expect(saved.locator("body")).to_contain_text(re.compile(r"verifier and the calibrator \w{10}"))
    expect(saved.get_by_role("button")).to_have_count(0)

    page.reload()
    expect(box(page, "Answer to")).to_have_value(TRUE)
    expect(page.get_by_role("slider")).to_have_value("10")


def test_no_text_of_the_visitors_is_lost(visit):
    page = visit()
    box(page).fill("My own passage.")
    press(page, "One false sentence")
    box(page).fill("A changed example.")
    press(page, "All true")
    settle(page)
    expect(page.locator(".demo-old")).to_be_hidden()
    page.reload()
    expect(box(page)).to_have_value(re.compile("The Marn museum"))
    box(page).fill("Newer text.")
    for text in "My own passage.", "A changed example.", "Newer text.":
        page.get_by_role("button", name=f"Bring back my text: {text}").click()
        expect(box(page)).to_have_value(text)
    expect(page.locator("#drafts button")).to_have_count(2)
    upload(page, b"More.")
    expect(box(page)).to_have_value("Newer text.\n\nMore.")
    press(page, "Check")
    expect(page.locator(".ft-passages")).to_contain_text("More.")
    box(page).fill("Later.")
    expect(page.locator(".demo-old")).to_be_visible()


def test_word_and_pdf_files_give_the_verdict_of_the_same_text_pasted(visit, word_file):
    paragraphs = [f"{FILLER * 3}{MILL}", RIVER, "Nothing else is known."]
    printer, page = visit("about:blank"), visit()
    printer.set_content("".join(f"<p>{text}</p>" for text in paragraphs))
    files = {"a.docx": word_file(*((text, None) for text in paragraphs)), "a.pdf": printer.pdf()}
    for name, content in files.items():
        box(page).fill("")
        upload(page, content, name)
        expect(box(page)).to_have_value("\n\n".join(paragraphs))
    box(page, "Answer to").fill(f"{MILL[:-1]} [1]. {RIVER[:-1]} [2].")
    press(page, "Check")
    expect(page.locator(".ft-decision:visible")).to_have_text(ACCEPT)
    expect(page.locator(".ft-warning")).to_have_count(0)


def test_the_last_action_is_the_one_that_shows(visit):
    page = visit()
    with slow_server(page):
        page.get_by_role("button", name="One false sentence").dblclick()
        press(page, "Swapped roles")
    expect(page.locator(".ft-answer")).to_contain_text("Orsk Logistics bought")
    expect(page.locator(".demo-old")).to_be_hidden()

    ask(page, "", f"{PASSAGES}\n\nNothing else is known.", TRUE)
    choose(page, "Boats")
    with slow_server(page):
        page.get_by_role("button", name="Remove this evidence").dblclick()
    expect(page.locator(".demo-change del")).to_have_text([RIVER])
    expect(page.locator(".ft-said:has(:checked)")).to_have_text(RIVER)
    choose(page, "Rollo")
    with slow_server(page):
        press(page, "Remove this evidence")
        press(page, "Put it back")
    expect(page.locator(".demo-change")).to_have_count(0)
    expect(page.locator(".ft-decision:visible")).to_have_text(ACCEPT)


def test_the_longest_passages_are_accepted_and_folded_around_their_sources(visit):
    page = visit()
    passages = f"{FILLER * 280}{MILL} {FILLER * 280}\n\nNothing else is known.\n\n{RIVER}"
    assert 38_000 < len(passages) <= 40_000
    ask(page, "", passages, TRUE)
    expect(page.locator(".ft-decision:visible")).to_have_text(ACCEPT)
    shown = page.locator(".ft-passages").inner_text()
    assert MILL in shown
    assert RIVER in shown
    assert len(shown) < 1000
    page.get_by_label("Show all of the text").check()
    assert len(page.locator(".ft-passages").inner_text()) > 38_000


def test_a_word_shows_its_source_and_the_chosen_sentence_of_a_summary_is_followed(visit):
    page = visit()
    chosen = page.locator(".ft-chosen:visible")
    ask(page, "", PASSAGES, f"{FILLER * 3}{FALSE}")
    expect(chosen).to_contain_text(re.compile(r"Contradicted.*Against passage 1:", re.S))
    choose(page, "Boats")
    expect(chosen).to_contain_text(f"From passage 2: {RIVER}")
    page.locator(".ft-sentence > summary", has_text="Emma").click()
    press(page, "Follow it through the layers")

    expect(page.locator(".ft-words")).to_have_text(FALSE_MILL)
    expect(page.locator(".ft-words")).to_be_in_viewport()
    expect(page.locator(".ft-flow h3")).to_have_text("How it flowed through the layers of model")
    expect(page.locator(".ft-traced")).to_contain_text("not the verifier's")
    expect(page.locator(".ft-relevant")).to_have_count(0)
    page.locator(".ft-words label", has_text="Emma").click()
    expect(page.locator(".ft-sources:visible")).to_contain_text("“Emma” was read from")
    opacities = "edges => edges.map(edge => +getComputedStyle(edge).opacity)"
    assert max(page.locator("svg:visible .ft-edge").evaluate_all(opacities)) > 0.5
    expect(chosen).to_contain_text("Contradicted")


def test_the_models_own_answer_loses_its_evidence_and_gets_it_back(visit):
    page = visit()
    press(page, "The model answers")
    expect(page.locator(".ft-context")).to_be_visible()
    expect(page.locator(".ft-summary .ft-warning")).to_contain_text("Not calibrated")
    answer = page.locator(".ft-answer").inner_text()
    source = page.locator(".ft-sources:visible bdi").first.inner_text()
    press(page, "Remove the top evidence")
    expect(page.locator(".demo-change del")).to_have_text(source)
    expect(page.locator(".demo-change")).to_be_focused()
    press(page, "Put it back")
    expect(page.locator(".demo-change")).to_have_count(0)
    assert page.locator(".ft-answer").inner_text() == answer


def test_on_a_phone_progress_errors_advice_and_sources_are_in_sight(visit):
    page = visit(**PHONE)
    ask(page, "", "")
    alert = page.locator(".demo-error")
    expect(alert).to_have_text("Paste or upload at least one passage, or choose an example.")
    expect(alert).to_be_in_viewport(ratio=1)
    press(page, "Close")
    expect(alert).to_be_hidden()

    ask(page, "", MILL, f"{MILL} {FILLER * 14}")
    expect(page.locator(".ft-decision:visible")).to_be_in_viewport()
    expect(page.locator("form.flowtrust")).to_have_css("color-scheme", "dark")
    choose(page, "Rollo")
    expect(page.locator(".ft-chosen:visible")).to_be_in_viewport(ratio=1)
    with slow_server(page):
        press(page, "Remove this evidence")
        expect(page.locator(".demo-waiting")).to_be_in_viewport(ratio=1)
    expect(alert).to_contain_text("Nothing would be left")
    expect(alert).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_arabic_that_begins_with_a_latin_word_runs_from_the_right(visit, tmp_path):
    page, text = visit(), "Falcon هو أقدم قارب في المتحف، وقد بني في عام 1987."
    ask(page, "", f"{text}\n\n{MILL}", text)
    press(page, "Remove this evidence")
    expect(page.locator(".demo-change del")).to_be_visible()
    saved = saved_report(page, visit, tmp_path)
    for part in ".demo-change .ft-text", ".ft-answer p", ".ft-sentence .ft-text":
        expect(saved.locator(part).first).to_have_css("direction", "rtl")
    press(page, "Put it back")
    expect(page.locator(".demo-change")).to_have_count(0)
    passages = saved_report(page, visit, tmp_path).locator(".ft-passages .ft-text")
    assert passages.evaluate_all("all => all.map(one => one.dir)") == ["rtl", "ltr"]


def test_markdown_is_formatted_and_the_trimmed_answer_is_copied(visit):
    page = visit(permissions=["clipboard-read"])
    kept = "## Facts\n\n- Boats go down the **river** to the sea."
    ask(page, "", PASSAGES, f"{kept}\n- {FALSE_MILL}")
    expect(page.locator(".ft-answer h4")).to_have_text("Facts")
    expect(page.locator(".ft-answer li")).to_have_text([RIVER, FALSE_MILL])
    expect(page.locator(".ft-answer strong")).to_have_text("river")
    expect(page.locator(".ft-answer .ft-contradicted")).to_have_text(FALSE_MILL)
    expect(page.locator(".ft-trimmed li")).to_have_text([RIVER])
    press(page, "Copy")
    expect(page.locator(".ft-trimmed [role=status]")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == kept


def test_bad_input_uploads_and_markup(visit):
    page = visit()
    alert = page.locator(".demo-error")
    ask(page, "Who?", "word " * 9000)
    expect(alert).to_contain_text("The passages have 44,999 characters")
    box(page).fill("Orla.")
    upload(page, b"a" * 10_000_001)
    expect(alert).to_contain_text("10 MB")
    upload(page, b"", "<b>.txt")
    expect(alert).to_contain_text("“<b>.txt” has no text")
    upload(page, None)

    upload(page, f"Né {MARKUP}".encode("utf-8-sig"))
    expect(box(page)).to_have_value(f"Orla.\n\nNé {MARKUP}")
    image = "![a](/a.png) [b](javascript:b)"
    ask(page, f"'{MARKUP}", box(page).input_value(), f"{MARKUP} {image}")
    press(page, "Follow it through the layers")
    for part in (".ft-question", ".ft-summary .ft-answer", ".ft-passages", ".ft-rows"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator(".ft-summary .ft-answer")).to_contain_text(image)
    expect(page.locator(".flowtrust :is(img, a)")).to_have_count(0)
    expect(alert).to_have_count(0)
    expect(page.locator(".demo-old")).to_be_hidden()


def test_weak_support_does_not_look_like_firm_support(visit):
    source = (Evidence(0, 0, 4, "Both", 1),)
    sentences = tuple(
        Sentence(start, start + 4, text, source, confidence, "supported")
        for start, text, confidence in ((0, "One.", 0.99), (5, "Two.", 0.55))
    )
    grounds = Guarantee(0.5, 0.4, 0.9, 0.5, 100, 10)
    verdict = Verdict(
        "One. Two.", 0.54, True, source, {}, sentences=sentences, decision="accept", grounds=grounds
    )
    page = visit("about:blank")
    page.set_content(verdict.to_html())
    states = page.locator(".ft-sentence b")
    expect(states).to_have_text(["✓ Supported 99%", "~ Weakly supported 55%"])
    assert len({*states.evaluate_all("all => all.map(one => getComputedStyle(one).color)")}) == 2
    expect(page.locator(".ft-said").last).to_have_css("text-decoration-style", "dashed")
    expect(page.locator(".ft-reason")).to_contain_text("One sentence has only weak support.")


def test_how_well_it_works_gives_figures_only_for_the_verifier_in_use(visit):
    page = visit()
    page.get_by_role("tab", name="How well it works").click()
    expect(page.get_by_text("No figures have been published for the verifier")).to_be_visible()
    expect(page.locator(".demo-table:visible")).to_have_count(1)
    expect(page.locator(".demo-plots img:visible")).to_have_count(3)
    page.wait_for_function(
        "[...document.querySelectorAll('figure img')].every(i => i.naturalWidth)"
    )

    sets, peers = [["News", "9", "a", "b", "c", "d"]], [["News", "A peer", "", "e"]]
    made_up = {"name": "x", "command": "y", "weakness": "It is slow.", "sets": sets, "peers": peers}
    page = visit("about:blank")
    page.set_content(fragment("verifier_figures", made_up))
    expect(page.locator(".demo-weakness")).to_contain_text("It is slow.")
    expect(page.locator("td")).to_have_text([*sets[0][1:], "A peer", "–", "e"])
    expect(page.locator("dt")).to_have_text(["AUROC", "Word overlap", "F1"])
