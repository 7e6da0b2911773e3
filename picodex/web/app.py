"""The application: the guard in front, the API, the page's files, and errors as JSON."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, JSONResponse
from starlette.staticfiles import StaticFiles

from picodex.errors import PicodexError
from picodex.web import review_routes, routes
from picodex.web.backend import Backend
from picodex.web.errors import Refusal, refusal_for
from picodex.web.responses import refused
from picodex.web.security import Access, Guard

PAGE = Path(__file__).parent / "page"

_FAILURES = (Refusal, PicodexError, RequestValidationError, HTTPException, Exception)


def create_app(
    location: str, access: Access, time_limit: float, model: Path | None, folder: Path, read_only: bool
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Backend]]:
        with closing(Backend(location, time_limit, model, folder, read_only)) as backend:
            await backend.start()
            yield {"backend": backend}

    app = FastAPI(
        title="picodex",
        summary="Find clinical trials by population, intervention, comparator and outcome, and screen them.",
        version=version("picodex"),
        lifespan=lifespan,
        openapi_url=None,  # This also turns off FastAPI's viewers, which load their scripts from other hosts.
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(_FAILURES, _refuse),
    )
    app.include_router(routes.router)
    app.include_router(review_routes.router)
    document = routes.description.completed(app.openapi())
    app.add_route("/api/openapi.json", lambda _: JSONResponse(document), include_in_schema=False)

    # Browsers run a module only if it has this type, and Windows' registry may give another.
    mimetypes.add_type("text/javascript", ".js")
    app.add_route("/", lambda _: FileResponse(PAGE / "index.html"), include_in_schema=False)
    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_middleware(Guard, access=access)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            return refused(Refusal(HTTPStatus.BAD_REQUEST, _complaint(error)))
        case HTTPException(status_code=HTTPStatus.NOT_FOUND | HTTPStatus.METHOD_NOT_ALLOWED):
            reason = f"There is no {request.method} {request.url.path[:100]}; /api/openapi.json lists what there is."
            return refused(Refusal(HTTPStatus(error.status_code), reason), error.headers)
        case HTTPException():
            return refused(Refusal(HTTPStatus(error.status_code), error.detail))
    return refused(refusal_for(error))


def _complaint(error: RequestValidationError) -> str:
    first = error.errors()[0]
    names = [part for part in first["loc"][1:] if isinstance(part, str)]
    if not names:
        return "The body must be a JSON object, sent as application/json."
    if first["type"] == "extra_forbidden":
        return f"{names[0][:100]!r} is not a parameter; /api/openapi.json lists them."
    if first["type"] == "missing":
        return f"Give {names[0]!r}."
    return f"{names[0]!r} is not valid. {first['msg']}."
