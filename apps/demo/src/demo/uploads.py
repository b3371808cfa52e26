"""The text of the files that a visitor chose. They stay in memory."""

import json
from base64 import b64decode
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import PurePath
from zipfile import ZipFile

import docx
from flowtrust import FlowtrustError
from pypdf import PdfReader

from demo.documents import pdf_text, word_text
from demo.service import MAX_CHARACTERS

MAX_BYTES = 10_000_000
_MAX_UNZIPPED, _MAX_PAGES = 5 * MAX_BYTES, 200
_PASTE = "copy the text that you need, and paste it here"


def _plain(data: bytes) -> Iterator[str]:
    text = data.decode("utf-8-sig")
    if "\0" in text or text.startswith("{\\rtf"):
        raise ValueError("not plain text")
    yield text


def _pdf(data: bytes) -> Iterator[str]:
    pages = PdfReader(BytesIO(data)).pages
    if len(pages) > _MAX_PAGES:
        raise FlowtrustError(f"has more than {_MAX_PAGES} pages; {_PASTE}")
    return (piece for page in pages for piece in pdf_text(page))


def _word(data: bytes) -> Iterator[str]:
    if sum(part.file_size for part in ZipFile(BytesIO(data)).infolist()) > _MAX_UNZIPPED:
        raise FlowtrustError(f"is too large to open; {_PASTE}")
    return word_text(docx.Document(BytesIO(data)))


_READERS: dict[str, tuple[str, Callable[[bytes], Iterator[str]]]] = {
    ".txt": ("UTF-8 text", _plain),
    ".md": ("UTF-8 text", _plain),
    ".pdf": ("a PDF", _pdf),
    ".docx": ("a Word file", _word),
}


def with_files(passages: str, files: str) -> str:
    """The box of passages with the files' text added. `files` is JSON: [name, base64] pairs."""
    texts = [passages.strip()]
    for name, content in json.loads(files):
        try:
            texts.append(_text_of(name, content, MAX_CHARACTERS["context"] - sum(map(len, texts))))
        except FlowtrustError as error:
            raise FlowtrustError(f"“{name}” {error}.") from error
    return "\n\n".join(filter(None, texts))


def _text_of(name: str, content: str | None, room: int) -> str:
    """The browser sends no `content` for a file that is too large."""
    if (suffix := PurePath(name).suffix.lower()) not in _READERS:
        raise FlowtrustError(
            "is not a kind of file that can be read; save it as .txt, .docx or .pdf"
        )
    if content is None or len(data := b64decode(content)) > MAX_BYTES:
        raise FlowtrustError(
            f"is over the {MAX_BYTES // 10**6} MB that one upload may have; {_PASTE}"
        )
    (kind, read), text = _READERS[suffix], ""
    try:
        for piece in read(data) if data else ():
            text += piece.replace("\r\n", "\n").replace("\r", "\n")
            if len(text.strip()) > room:
                break
    except FlowtrustError:
        raise
    except Exception as error:  # each parser has its own
        raise FlowtrustError(f"can't be read as {kind}; {_PASTE}") from error
    if not (text := text.strip()):
        raise FlowtrustError("has no text in it; if it is a scan, type or paste its words here")
    if len(text) > room:
        limit = MAX_CHARACTERS["context"]
        raise FlowtrustError(f"would take the passages past {limit:,} characters; {_PASTE}")
    return text
