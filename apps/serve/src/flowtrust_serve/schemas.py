"""The routes' types, for the OpenAPI page. `Example.from_row` is what checks a row."""

from dataclasses import fields
from typing import Any, Literal

from flowtrust import Verdict
from pydantic import BaseModel, Field, TypeAdapter, create_model

from flowtrust_serve.faults import Kind
from flowtrust_serve.settings import Limits, OnFail


class Fault(BaseModel):
    kind: Kind
    error: str = Field(description="One sentence that names the cause.")


class FailedRow(Fault):
    id: str | int | None


class Health(BaseModel):
    status: Literal["ready"]


class Info(BaseModel):
    version: str
    model: str
    dtype: str
    reranker: str
    verifier: str | None
    calibrator: str | None
    checker: str | None
    replicas: int
    proxy: bool
    max_risk: float | None
    on_fail: OnFail
    limits: Limits


_VERDICT: dict[str, Any] = {one.name: (one.type, ...) for one in fields(Verdict)}
OutputRow: Any = create_model(
    "OutputRow",
    id=(str | int | None, ...),
    **_VERDICT,
    correct=(bool | None, None),
    group=(str | None, None),
    use=(str | None, None),
    generated=(bool | None, None),
    judged=(bool | None, None),
)


def _object(*required: str, **properties: Any) -> dict[str, Any]:
    schemas = {
        name: one if isinstance(one, dict) else TypeAdapter(one).json_schema()
        for name, one in properties.items()
    }
    return {"type": "object", "required": [*required], "properties": schemas}


def _list(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _body(schema: dict[str, Any], example: dict[str, Any]) -> dict[str, Any]:
    content = {"application/json": {"schema": schema, "example": example}}
    return {"requestBody": {"required": True, "content": content}}


_SHARE = {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
_PASSAGE = {"anyOf": [{"type": "string"}, _object("text", text=str, id=str, title=str)]}
_TURNS = _list(_object("role", "content", role=str, content=str))
_ROW = _object(
    "context",
    id=str | int,
    question=str,
    context={"anyOf": [_PASSAGE, _list(_PASSAGE)]},
    answer=str,
    history=_TURNS,
    max_risk=_SHARE,
    confidence_level=_SHARE,
    brief=bool,
)
_QUESTION, _PRICE = "What does a ticket cost?", "A ticket costs 14 euros."
ASSESS_BODY = _body(
    {"anyOf": [_ROW, _list(_ROW)]},
    {"question": _QUESTION, "context": [_PRICE], "answer": "It costs 41 euros."},
)
_OPTIONS = _object(
    documents=_list(_PASSAGE),
    max_risk=_SHARE,
    confidence_level=_SHARE,
    on_fail=OnFail,
    fallback=str,
) | {"additionalProperties": False}
RESPONSES_BODY = _body(
    _object(model=str, input={"anyOf": [{"type": "string"}, _TURNS]}, flowtrust=_OPTIONS),
    {"input": _QUESTION, "flowtrust": {"documents": [_PRICE]}},
)
CHAT_BODY = _body(
    _object(
        "messages",
        model=str,
        messages=_TURNS,
        stream=bool,
        documents=_list(_PASSAGE),
        flowtrust=_OPTIONS,
    ),
    {"messages": [{"role": "user", "content": _QUESTION}], "documents": [_PRICE]},
)


def body_for(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def faults(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Fault} for status in statuses}
