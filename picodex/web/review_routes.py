"""The API's operations on reviews. They alone write, and only to the folder of saved searches."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from picodex.api.saved import SavedSearch
from picodex.api.screening import Flow, Imported, Screening, ScreeningStatus, Settings, StudiesTable, Vote
from picodex.errors import UsageError
from picodex.web import review_jobs, review_requests, schemas
from picodex.web.errors import Refusal
from picodex.web.openapi import Responses
from picodex.web.requests import refuse_repeats
from picodex.web.responses import MEDIA_TYPES, Download, Json
from picodex.web.routes import Served, description

_FILE_TYPES = {"svg": "image/svg+xml", "md": "text/markdown", "csv": MEDIA_TYPES["csv"]}


async def _no_repeats(request: Request) -> None:
    refuse_repeats(name for name, _ in request.query_params.multi_items() if name != "only")


async def _may_write(request: Request, backend: Served) -> None:
    if backend.read_only:
        raise Refusal(HTTPStatus.FORBIDDEN, "This server was started with --read-only, so it saves nothing.")
    # The guard goes by Sec-Fetch-Site, which browsers do not send to an address that is neither local nor HTTPS.
    origin = request.headers.get("origin")
    if origin and "sec-fetch-site" not in request.headers and origin.partition("://")[2] != request.headers["host"]:
        raise Refusal(HTTPStatus.FORBIDDEN, "The pages of other sites may not call this API.")


def _file(content: bytes, name: str, format: str) -> Response:
    if format == "json":
        return Json(content)
    saved_as = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return Response(content, headers=saved_as, media_type=_FILE_TYPES[format])


def _answers_or_files(kind: object, *formats: str) -> Responses:
    responses = description.answers(kind)
    responses[200]["content"] |= {_FILE_TYPES[format]: {} for format in formats}
    return responses


Name = Annotated[str, Path(description="The saved search's name.", examples=["asthma"])]
_WRITES = [Depends(_may_write)]
router = APIRouter(prefix="/api/reviews", dependencies=[Depends(_no_repeats)])


@router.get("", responses=description.answers(review_jobs.Reviews))
async def reviews(backend: Served) -> Json:
    """The saved searches, each of which can be screened, and whether this server may save anything."""
    return Json(await backend.decisions.call(review_jobs.listing, backend.folder, backend.read_only))


@router.post("", responses=description.answers(SavedSearch), dependencies=_WRITES)
async def start_review(given: review_requests.NewReview, backend: Served) -> Json:
    """Save a question or a strategy. Its name must be new, unless it is the very same search again."""
    if given.question and not given.strategy:
        return Json(
            await backend.decisions.call(review_jobs.start, backend.folder, given.name, given.question.as_question())
        )
    if given.question or not given.strategy:
        raise UsageError("Give either a question or a strategy.")
    options = given.strategy.model_dump()
    return Json(
        await backend.strategies.call(review_jobs.start, backend.folder, given.name, options.pop("text"), **options)
    )


@router.get("/{name}", responses=description.answers(SavedSearch))
async def review(name: Name, backend: Served) -> Json:
    """The search that the review rests on."""
    return Json(await backend.decisions.call(review_jobs.saved_search, backend.folder, name))


@router.get("/{name}/status", responses=description.answers(ScreeningStatus))
async def review_status(name: Name, asked: Annotated[review_requests.StatusRequest, Query()], backend: Served) -> Json:
    """Settings, counts, agreement, conflicts, retractions, the curve of records found, and whether to stop."""
    return Json(
        await backend.decisions.call(review_jobs.called, backend.folder, name, Screening.status, asked.reviewer)
    )


@router.post("/{name}/settings", responses=description.answers(Settings), dependencies=_WRITES)
async def configure_review(name: Name, given: review_requests.SettingsChange, backend: Served) -> Json:
    """Change the inclusion criteria, the reasons for excluding, or how reviewers share the work."""
    changed = given.model_dump()
    return Json(await backend.decisions.call(review_jobs.called, backend.folder, name, Screening.configure, **changed))


@router.get("/{name}/next", responses=description.answers(schemas.Hits))
async def next_records(name: Name, asked: Annotated[review_requests.NextRequest, Query()], backend: Served) -> Json:
    """Undecided records, the likeliest first, each with its `text`, `annotation` and `explanation`."""
    return Json(await backend.learning.call(review_jobs.next_records, backend.folder, name, **asked.model_dump()))


@router.get("/{name}/decisions", responses=description.answers(review_jobs.Votes))
async def decisions(name: Name, asked: Annotated[review_requests.VotesRequest, Query()], backend: Served) -> Json:
    """Past decisions, the newest first, without those that were undone."""
    return Json(await backend.decisions.call(review_jobs.votes, backend.folder, name, **asked.model_dump()))


@router.post("/{name}/decisions", responses=description.answers(Vote), dependencies=_WRITES)
async def decide(name: Name, given: review_requests.NewVote, backend: Served) -> Json:
    """Record a decision. It is on disk when the answer comes; if none comes, send the same request again."""
    return Json(await backend.decisions.call(review_jobs.decide, backend.folder, name, **given.model_dump()))


@router.post("/{name}/undo", responses=description.answers(Vote), dependencies=_WRITES)
async def undo(name: Name, given: review_requests.UndoRequest, backend: Served) -> Json:
    """Take back a decision. Doing so twice changes nothing more."""
    return Json(await backend.decisions.call(review_jobs.undo, backend.folder, name, given.number))


@router.post("/{name}/update", responses=description.answers(Settings), dependencies=_WRITES)
async def start_update(name: Name, backend: Served) -> Json:
    """Make all that has been decided so far the review's previous version."""
    return Json(await backend.decisions.call(review_jobs.called, backend.folder, name, Screening.start_update))


@router.post("/{name}/undo-update", responses=description.answers(Settings), dependencies=_WRITES)
async def undo_update(name: Name, backend: Served) -> Json:
    """Take back the last update. No decision changes."""
    return Json(await backend.decisions.call(review_jobs.called, backend.folder, name, Screening.undo_update))


@router.post("/{name}/import", responses=description.answers(Imported), dependencies=_WRITES)
async def import_decisions(name: Name, given: review_requests.ImportRequest, backend: Served) -> Json:
    """Take over the decisions in a file. Those that the review already has are not added again."""
    arguments = given.file, given.content, given.decision, given.stage, given.reviewer
    return Json(
        await backend.exports.call(review_jobs.called, backend.folder, name, Screening.import_content, *arguments)
    )


@router.get("/{name}/export", responses=description.downloads(), response_class=Response)
async def export_decisions(
    name: Name, asked: Annotated[review_requests.ExportRequest, Query()], backend: Served
) -> Download:
    """Records with their decisions, in a form that Rayyan, ASReview and picodex read back."""
    rows = backend.exports.stream(review_jobs.export, backend.folder, name, **asked.model_dump())
    return Download(rows, "decisions", asked.format)


@router.get("/{name}/flow", responses=_answers_or_files(Flow, "svg", "csv"))
async def flow(name: Name, asked: Annotated[review_requests.FlowRequest, Query()], backend: Served) -> Response:
    """The PRISMA 2020 flow diagram, its counts, or those in the PRISMA2020 app's template."""
    made = await backend.exports.call(review_jobs.called, backend.folder, name, Screening.flow_file, asked.format)
    return _file(made, "flow", asked.format)


@router.get("/{name}/table", responses=_answers_or_files(StudiesTable, "md", "csv"))
async def studies_table(
    name: Name, asked: Annotated[review_requests.TableRequest, Query()], backend: Served
) -> Response:
    """A draft table of the included studies, with the sentence that each value came from."""
    made = await backend.exports.call(review_jobs.called, backend.folder, name, Screening.studies_file, asked.format)
    return _file(made, "studies", asked.format)


@router.get("/{name}/report", responses=description.downloads([_FILE_TYPES["md"]]), response_class=Response)
async def report(name: Name, backend: Served) -> Response:
    """The search and its screening, reported in Markdown."""
    return _file(await backend.exports.call(review_jobs.report, backend.folder, name), "report", "md")
