"""ClinicalTrials.gov, through version 2 of its API."""

from functools import partial
from http import HTTPStatus
from itertools import count

import msgspec
from msgspec import Struct

from picodex.http import PassingError, RefusedError, Service, ServiceError
from picodex.indexer import edits
from picodex.indexer.metadata import Query, now
from picodex.indexer.run import Run
from picodex.indexer.sync.following import overlap_day, parsed, take
from picodex.records import Reading, Rejection

NAME = "ClinicalTrials.gov"
BASE_URL = "https://clinicaltrials.gov/api/v2"
INTERVAL = 1.3  # About 50 requests a minute are tolerated.

# Results can be many megabytes a study, and are not indexed.
_PARAMETERS = {"format": "json", "pageSize": "1000", "fields": "ProtocolSection,DerivedSection,HasResults"}


class _Page(Struct, rename="camel"):
    studies: list[msgspec.Raw]
    next_page_token: str | None = None
    total_count: int | None = None


def sync_registry(run: Run, service: Service, query: Query, *, reread: bool = False) -> None:
    """Only a run that ends well moves the day from which changes are asked."""
    try:
        _fetch_pages(run, service, query, reread)
    except RefusedError as error:
        if error.status == HTTPStatus.FORBIDDEN:
            raise ServiceError(
                f"{error} If that goes on, search on https://clinicaltrials.gov, download the studies as JSON, "
                "and give the file to `picodex index`."
            ) from error
        if error.status == HTTPStatus.BAD_REQUEST and query.text and not (query.checked_at or query.records):
            edits.forget(run, query)  # A search with a mistake in it would fail every night.
        raise


def _fetch_pages(run: Run, service: Service, query: Query, reread: bool) -> None:
    started = overlap_day()
    parameters = {**_PARAMETERS, **({"query.term": query.text} if query.text else {})}
    # While a search has found nothing it is asked in full, since the empty answer may have been a fault.
    if only_changes := bool(query.checked_at and query.records) and not reread:
        parameters["filter.advanced"] = f"AREA[LastUpdatePostDate]RANGE[{query.since},MAX]"

    run.show(f"Fetching from {NAME}", None)
    tokens: set[str] = set()
    received: set[str] = set()
    paging, total, rejected = {"countTotal": "true"}, 0, 0
    for number in count(1):
        page, answer = service.get("studies", partial(_page, needs_count=number == 1), parameters | paging)
        total = total or page.total_count or 0
        if not only_changes and total:
            query.records = query.records or total
        run.share = min(1, (len(received) + len(answer)) / total) if total else None
        received |= take(run, NAME, f"page {number} of {NAME}", answer)
        rejected += sum(isinstance(reading, Rejection) for reading in answer)
        if not page.next_page_token:  # An empty page that has a token is not the last.
            break
        if page.next_page_token in tokens:
            raise ServiceError(f"{service.address('studies')} gave the same page token twice; run this again later.")
        tokens.add(page.next_page_token)
        paging = {"pageToken": page.next_page_token}
    run.flush()
    if len(received) + rejected < total:
        raise ServiceError(f"{NAME} counts {total:,} studies but sent {len(received) + rejected:,}; run this again.")
    if not (received or only_changes or query.text):
        raise ServiceError(f"{NAME} answered that it has no studies at all; run this again later.")
    if received:  # After an empty answer the same days are asked for again, which costs nothing.
        query.since = started
    if not only_changes:
        query.records = total
    query.checked_at = now()


def _page(answer: bytes, needs_count: bool) -> tuple[_Page, list[Reading]]:
    try:
        page = msgspec.json.decode(answer, type=_Page)
    except msgspec.DecodeError as error:
        raise PassingError("the answer is not a page of studies") from error
    if needs_count and (page.total_count is None or page.total_count < len(page.studies)):
        raise PassingError("the answer does not say how many studies there are")
    return page, parsed(answer) if page.studies else []
