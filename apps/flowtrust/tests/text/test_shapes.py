"""A document is read as the writer of the answer saw it."""

import json
from collections import namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from flowtrust.errors import FlowtrustError
from flowtrust.text.shapes import document
from langchain_core.documents import Document
from llama_index.core.schema import NodeWithScore, TextNode


@dataclass(slots=True)
class Item:
    content: str
    price: int


@pytest.mark.parametrize(
    "passage",
    [
        {"price": 9, "content": "Red jug"},
        {"text": "Red jug", "metadata": {"price": 9}},
        {"content": "Red jug", "price": 9, "score": 0.8, "embedding": np.ones(3), "_rank": 1},
        {"type": "text", "text": "Red jug", "price": 9, "note": None, "tags": []},
        SimpleNamespace(content="Red jug", price=9),
        Item("Red jug", 9),
        namedtuple("Hit", "text price")("Red jug", 9),
    ],
)
def test_other_fields_follow_the_text(passage):
    assert document(passage) == ("Red jug\n\nprice: 9", None, None)


def test_values_keep_their_letters_and_a_rating_is_no_retrieval_score():
    passage = {"id": 3, "title": "Jugs", "text": "Jug", "by": {"town": "Malmö"}, "score": 4}
    assert document(passage) == ('Jug\n\nby: {"town": "Malmö"}\nscore: 4', "3", "Jugs")


def test_a_llamaindex_node_shows_only_the_metadata_that_its_prompt_holds():
    metadata = {"price": 9, "cost": 2}
    node = TextNode(id_="n", text="Red jug", metadata=metadata, excluded_llm_metadata_keys=["cost"])
    found = NodeWithScore(node=node, score=0.5)
    for form in node, found, node.to_dict(), json.loads(found.to_json()):
        assert document(form) == ("Red jug\n\nprice: 9", "n", None)


def test_langchains_and_haystacks_metadata_stay_out_as_they_do_of_their_prompts():
    kept = Document("Red jug", metadata={"cost": 2})
    for form in kept, kept.model_dump(), {"content": "Red jug", "meta": {"cost": 2}}:
        assert document(form)[0] == "Red jug"


@pytest.mark.parametrize("record", [{"id": 4, "é": None}, {"node": "web"}, {"content": {"a": 1}}])
def test_a_mapping_with_no_text_is_its_json(record):
    assert document(record)[0] == json.dumps(record, ensure_ascii=False)


def test_an_empty_document_is_a_blank_passage_and_a_loop_is_named():
    assert [document(one)[0] for one in ({}, {"text": None, "id": 1})] == ["", ""]
    loop = {}
    loop["self"] = loop
    with pytest.raises(FlowtrustError, match="can't be written as JSON"):
        document(loop)
