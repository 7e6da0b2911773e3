"""The API's operations. Each checks a request and hands it to the lane for its kind of work."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from msgspec import json

from picodex import Suggestion
from picodex.api import strategies
from picodex.api.answers import Count, EvidenceMap, OtherWordings, Verdict
from picodex.api.search import Completion, Index, Neighbourhood
from picodex.api.status import Coverage
from picodex.api.strategies import StrategyResult, StrategyReview, Translation
from picodex.api.studies import StudyRecords
from picodex.records import Record
from picodex.web import jobs, requests, schemas
from picodex.web.backend import Backend
from picodex.web.openapi import Description
from picodex.web.responses import Download, Json, while_wanted


async def _backend(request: Request) -> Any:
    return request.state.backend


async def _no_repeats(request: Request) -> None:
    requests.refuse_repeats(name for name, _ in request.query_params.multi_items())


Served = Annotated[Backend, Depends(_backend)]
router, description = APIRouter(prefix="/api", dependencies=[Depends(_no_repeats)]), Description()


@router.get("/search", responses=description.answers(schemas.Results))
async def search(asked: Annotated[requests.SearchRequest, Query()], backend: Served) -> Json:
    """One page of ranked hits, with how the question was understood and the facet counts of the whole result."""
    question, cursor = asked.as_question(partial=asked.partial), backend.cursors.new()
    delivered = backend.cursors.delivered(asked.cursor, question)
    body, ids = await backend.searches.call(
        jobs.search, question, asked.limit, delivered, cursor, facets=asked.facets, explain=asked.explain
    )
    if ids:
        backend.cursors.remember(cursor, question, (*delivered, *ids))
    return Json(body)


@router.get("/counts", responses=description.answers(dict[str, list[Count]]))
async def counts(asked: Annotated[requests.QuestionRequest, Query()], backend: Served) -> Json:
    """The `facets` of a search, with its counts by sample size, age and sex too."""
    return Json(await backend.searches.call(jobs.encoded, Index.counts, asked.as_question()))


@router.get("/wordings", responses=description.answers(list[OtherWordings]))
async def wordings(asked: Annotated[requests.QuestionRequest, Query()], backend: Served) -> Json:
    """Other ways in which records say what the terms say, each with the records that it would add."""
    return Json(await backend.searches.call(jobs.encoded, Index.wordings, asked.as_question()))


@router.get("/map", responses=description.answers(EvidenceMap))
async def evidence_map(asked: Annotated[requests.MapRequest, Query()], backend: Served) -> Json:
    """The matches' interventions against their outcomes. It is automatic, and an empty cell is no proof of a gap."""
    return Json(await backend.searches.call(jobs.evidence_map, asked.as_question(), asked.rows, asked.columns))


@router.get("/why-not", responses=description.answers(Verdict))
async def why_not(asked: Annotated[requests.WhyNotRequest, Query()], backend: Served) -> Json:
    """Whether the whole result has a known trial and, if not, what lost it."""
    return Json(await backend.searches.call(jobs.encoded, Index.why_not, asked.as_question(), asked.id))


@router.get("/export", responses=description.downloads(), response_class=Response)
async def export(asked: Annotated[requests.SearchExportRequest, Query()], backend: Served) -> Download:
    """Every full, possible and likely match, streamed from one snapshot of the index."""
    chunks = backend.exports.stream(jobs.export, asked.as_question(), asked.format, asked.by_study)
    return Download(chunks, "search", asked.format)


@router.get("/record", responses=description.answers(schemas.EntryJson))
async def record(asked: Annotated[requests.RecordRequest, Query()], backend: Served) -> Json:
    """One record with its key sentences, keywords, concepts and sources."""
    return Json(await backend.searches.call(jobs.record, asked.id))


@router.get("/studies", responses=description.answers(list[StudyRecords]))
async def studies(asked: Annotated[requests.RecordRequest, Query()], backend: Served) -> Json:
    """The study that a record or a registry number belongs to, with all its reports."""
    return Json(await backend.searches.call(jobs.studies, asked.id))


@router.get("/similar", responses=description.answers(schemas.Hits))
async def similar(asked: Annotated[requests.SimilarRequest, Query()], backend: Served) -> Json:
    """Trials like these, the most alike first."""
    return Json(await backend.searches.call(jobs.similar, asked.id, asked.limit))


@router.get("/complete", responses=description.answers(list[Completion]))
async def complete(asked: Annotated[requests.CompletionRequest, Query()], backend: Served) -> Json:
    """Concepts with a name or synonym that starts with `prefix`."""
    return Json(await backend.typing.call(jobs.complete, asked.prefix, asked.limit))


@router.get("/concepts", responses=description.answers(list[Neighbourhood]))
async def concepts(asked: Annotated[requests.ConceptsRequest, Query()], backend: Served) -> Json:
    """The concepts that a term may mean, each with its synonyms, broader and narrower concepts and drug classes."""
    return Json(await backend.searches.call(jobs.encoded, Index.concepts, asked.text))


@router.post("/annotate", responses=description.answers(schemas.AnnotatedText))
async def annotate(passage: requests.AnnotateRequest, backend: Served) -> Json:
    """Annotate a text, which is not stored. The first call loads the model, and takes a few seconds."""
    given = Record("", passage.title, passage.abstract)
    return Json(await backend.annotations.call(jobs.annotate, given, backend.model))


@router.post("/strategy/run", responses=description.answers(StrategyResult))
async def run_strategy(given: requests.RunRequest, backend: Served, request: Request) -> Json:
    """The hits for each line, the warnings and every id, as `strategy run --format json` gives them."""
    running = backend.strategies.call(jobs.encoded, strategies.run_strategy, **given.model_dump())
    return await while_wanted(request.receive, running)


@router.post("/strategy/check", responses=description.answers(StrategyReview))
async def check_strategy(given: requests.CheckRequest, backend: Served, request: Request) -> Json:
    """The hits for each line, a review after PRESS and, for each seed that is missed, the line that lost it."""
    checking = backend.strategies.call(jobs.encoded, strategies.check_strategy, **given.model_dump())
    return await while_wanted(request.receive, checking)


@router.post("/strategy/translate", responses=description.answers(Translation))
async def translate_strategy(given: requests.TranslateRequest, backend: Served, request: Request) -> Json:
    """The strategy in another platform's syntax, with each change of meaning and the line that it comes from."""
    translating = backend.strategies.call(jobs.translate_strategy, **given.model_dump())
    return await while_wanted(request.receive, translating)


@router.get("/strategy/suggest", responses=description.answers(Suggestion))
async def suggest_strategy(
    asked: Annotated[requests.SuggestRequest, Query()], backend: Served, request: Request
) -> Json:
    """A strategy drafted from a question."""
    drafting = backend.strategies.call(
        jobs.encoded, strategies.suggest_strategy, asked.as_question(), asked.syntax, seeds=asked.seeds
    )
    return await while_wanted(request.receive, drafting)


@router.post("/strategy/export", responses=description.downloads(), response_class=Response)
async def export_strategy(given: requests.StrategyExportRequest, backend: Served) -> Download:
    """Every record that a strategy finds, streamed from one snapshot of the index."""
    return Download(backend.exports.stream(jobs.export_strategy, **given.model_dump()), "strategy", given.format)


@router.get("/health", responses=description.answers(Coverage))
async def health(backend: Served) -> Json:
    """What the index covers, as `status --format json` gives it; 503 with the reason when it cannot be read."""
    return Json(await backend.searches.call(jobs.health))


@router.get("/server", responses=description.answers(schemas.Server))
async def server(backend: Served) -> Json:
    """Whether the server was started with `--read-only`."""
    return Json(json.encode(schemas.Server(backend.read_only)))
