"""Files as people save them become passages, or a sentence on what to do."""

import json
from base64 import b64encode
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from demo.uploads import with_files
from flowtrust import FlowtrustError
from matplotlib import rc_context
from matplotlib.figure import Figure


def added(name, data, passages=""):
    return with_files(passages, json.dumps([[name, data and b64encode(data).decode()]]))


def pdf(text):
    figure, file = Figure(), BytesIO()
    figure.text(0.1, 0.5, text)
    with rc_context({"pdf.use14corefonts": True}):
        figure.savefig(file, format="pdf")
    return file.getvalue()


def test_text_is_added_to_what_is_there():
    assert added("a.TXT", "Né.\r\nB.\r\n".encode("utf-8-sig"), "Orla.") == "Orla.\n\nNé.\nB."
    assert added("a.pdf", pdf("Odo built it.")) == "Odo built it."


def test_each_paragraph_of_a_word_file_is_a_passage_with_its_heading_and_its_list(word_file):
    file = word_file(
        ("Ports", "Heading 1"),
        [("Name", "Port"), ("web", "80")],
        ("Odo built it.", None),
        ("", None),
        ("Not allowed:", None),
        ("Dogs", "List Bullet"),
        ("Cats", "List Bullet"),
        ("It shuts at five.", None),
    )
    assert added("a.docx", file).split("\n\n") == [
        "Ports\n| Name | Port |\n| web | 80 |",
        "Odo built it.",
        "Not allowed:\n- Dogs\n- Cats",
        "It shuts at five.",
    ]


def swollen():
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 51_000_000)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "sentence"),
    [
        ("a.rtf", lambda: rb"{\rtf1 Odo}", r"save it as \.txt, \.docx or \.pdf"),
        ("a.txt", lambda: rb"{\rtf1 Odo}", "can't be read as UTF-8 text"),
        ("a.txt", lambda: "Orléans".encode("utf-16"), "can't be read as UTF-8 text"),
        ("a.txt", lambda: "", "has no text"),
        ("a.txt", lambda: b"a" * 40_001, "past 40,000 characters"),
        ("a.pdf", lambda: None, "over the 10 MB"),
        ("a.pdf", lambda: pdf(""), "if it is a scan"),
        ("a.pdf", lambda: pdf("Odo")[:200], "can't be read as a PDF"),
        ("a.docx", lambda: b"Odo", "can't be read as a Word file"),
        ("a.docx", swollen, "too large to open"),
    ],
)
def test_anything_else_gets_a_sentence(name, make, sentence):
    with pytest.raises(FlowtrustError, match=rf"^“{name}” .*{sentence}"):
        added(name, make())
