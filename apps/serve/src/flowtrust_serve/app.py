"""The routes, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from flowtrust_serve import routes
from flowtrust_serve.adapters import litellm, promptfoo
from flowtrust_serve.exchange import refusal
from flowtrust_serve.faults import FaultError
from flowtrust_serve.guard import Guard
from flowtrust_serve.proxy import routes as proxy_routes
from flowtrust_serve.proxy.upstream import Upstream
from flowtrust_serve.service import Service


def build(service: Service) -> FastAPI:
    address = service.settings.upstream
    upstream = None if address is None else Upstream(address, service.limits)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        if upstream is not None:
            await upstream.close()

    app = FastAPI(
        title="Flowtrust",
        version=routes.VERSION,
        docs_url=None,  # these two pages load scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lifespan,
        exception_handlers={HTTPException: _no_route},
    )
    app.state.service, app.state.upstream = service, upstream
    app.state.litellm_calls = litellm.Calls(service.limits.upstream_seconds)
    app.add_middleware(Guard, service=service)
    for own in routes, litellm, promptfoo:
        app.include_router(own.router)
    if upstream is not None:
        app.include_router(proxy_routes.router)
    return app


async def _no_route(request: Request, error: HTTPException) -> Response:
    if error.status_code == 405:
        fault = FaultError("method", "This route does not take that method.")
    elif request.url.path in ("/v1/chat/completions", "/v1/responses"):
        fault = FaultError("not_found", "The service was started with no upstream.")
    else:
        fault = FaultError("not_found", "There is no such route; /openapi.json lists them.")
    response = refusal(fault, request.url.path)
    response.headers.update(error.headers or {})
    return response
