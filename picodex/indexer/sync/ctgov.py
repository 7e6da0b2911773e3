"""ClinicalTrials.gov, through version 2 of its API."""

from itertools import count

import msgspec
from msgspec import Struct

from picodex.http import PassingError, Service, ServiceError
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


def sync_registry(run: Run, service: Service, text: str, *, reread: bool = False) -> None:
    """An empty `text` is the whole registry. Only a run that ends well moves the day from which changes are asked."""
    started = overlap_day()
    query = next(iter(run.sources.followed(NAME, text)), None) or Query(NAME, text, started)
    parameters = {**_PARAMETERS, **({"query.term": text} if text else {})}
    if only_changes := bool(query.checked_at) and not reread:
        parameters["filter.advanced"] = f"AREA[LastUpdatePostDate]RANGE[{query.since},MAX]"

    run.show(f"Fetching from {NAME}", None)
    tokens: set[str] = set()
    received: set[str] = set()
    paging, total, rejected = {"countTotal": "true"}, 0, 0
    for number in count(1):
        page, answer = service.get("studies", _page, parameters | paging)
        if query not in run.sources.queries:  # Only now, so that a search which the service refuses is not kept.
            run.sources.queries.append(query)
        total = total or page.total_count or 0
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
    query.since, query.checked_at = started, now()
    query.records = query.records if only_changes else total


def _page(answer: bytes) -> tuple[_Page, list[Reading]]:
    try:
        page = msgspec.json.decode(answer, type=_Page)
    except msgspec.DecodeError as error:
        raise PassingError("the answer is not a page of studies") from error
    return page, parsed(answer) if page.studies else []
