"""The service's own routes."""

import asyncio
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from flowtrust import FlowtrustError
from flowtrust.files.rows import example_of, output_row, parse_json
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from flowtrust_serve.engine import Job
from flowtrust_serve.exchange import body_of, while_connected
from flowtrust_serve.faults import FaultError
from flowtrust_serve.schemas import ASSESS_BODY, FailedRow, Health, Info, OutputRow, faults
from flowtrust_serve.service import Service
from flowtrust_serve.sizing import sized

router = APIRouter()
VERSION = version("flowtrust-serve")


@router.post(
    "/v1/assess",
    response_model=OutputRow | list[OutputRow | FailedRow],
    responses=faults(401, 408, 413, 422, 429, 500, 503),
    openapi_extra=ASSESS_BODY,
)
async def assess(request: Request) -> Response:
    """A verdict for a row, or a list for a list. In a list, a row that fails has its error."""
    service: Service = request.app.state.service
    queue, body = service.queue, await body_of(request, service.limits)
    listed, ids, jobs = await asyncio.to_thread(_read, body, service)
    results = await while_connected(request, queue.assess(jobs))
    rows = []
    for own, job, result in zip(ids, jobs, results, strict=True):
        if isinstance(result, FaultError):
            service.metrics.count(result.to_dict())
            rows.append({"id": own} | result.to_dict())
        else:
            assert isinstance(job, Job)
            service.record(job.example, result.verdict)
            rows.append(output_row(job.example, *result) | {"id": own})
    if not listed and isinstance(results[0], FaultError):
        raise results[0]
    return JSONResponse(rows if listed else rows[0])


@router.get("/health", responses=faults(503))
async def health(request: Request) -> Health:
    """Whether the models are loaded. It needs no key."""
    _ = request.app.state.service.queue
    return Health(status="ready")


@router.get("/info", responses=faults(401, 503))
async def info(request: Request) -> Info:
    """The models, the calibrator and the limits."""
    service: Service = request.app.state.service
    own = {
        "version": VERSION,
        "replicas": service.queue.backend.replicas,
        "proxy": service.settings.upstream is not None,
        "max_risk": service.settings.asked.max_risk,
        "on_fail": service.settings.policy.on_fail,
        "limits": service.limits,
    }
    return Info.model_validate(own | service.models)


@router.get(
    "/metrics",
    response_class=Response,
    responses=faults(401) | {200: {"content": {"text/plain": {}}}},
)
async def metrics(request: Request) -> Response:
    """For Prometheus."""
    text = generate_latest(request.app.state.service.metrics.registry)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)


def _read(body: bytes, service: Service) -> tuple[bool, list[Any], list[Job | FaultError]]:
    """Whether it is a list; each row's id, or else its number; and its job or fault."""
    given = parse_json(body)
    rows = given if isinstance(given, list) else [given]
    if len(rows) > (most := min(service.limits.request_rows, service.limits.queue_rows)):
        raise FaultError("too_large", f"The list has {len(rows):,} rows; the limit is {most:,}.")
    ids, jobs = [], list[Job | FaultError]()
    for number, row in enumerate(rows, 1):
        example = example_of(row)
        ids.append(number if example.id in (None, "") else example.id)
        try:
            if isinstance(example, FlowtrustError):
                raise example
            jobs.append(sized(example, service.asked(row), service.limits))
        except (FlowtrustError, FaultError) as error:
            jobs.append(FaultError.of(error))
    return isinstance(given, list), ids, jobs
