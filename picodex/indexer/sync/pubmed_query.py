"""One PubMed search, through E-utilities.

Each run lists all the search's PMIDs, which is cheap, and fetches those that are new to it or revised.
So a record is found however it came to match, and a run that was stopped goes on where it was.

E-utilities do not announce deletions: a deleted record is just absent, as every record is when they fail.
So an absence counts only in an answer that is otherwise complete.
"""

from functools import partial

from more_itertools import chunked

from picodex.http import PassingError, Service, ServiceError
from picodex.indexer.duplicates.copies import PUBMED, SERVICE, as_copy
from picodex.indexer.metadata import Query, now
from picodex.indexer.run import Run
from picodex.indexer.sync import esearch
from picodex.indexer.sync.following import overlap_day, parsed, take
from picodex.records import Deletion, Reading, Rejection

_IDS_IN_A_FETCH = 200
_MOST_SAVES = 20  # The list of fetched PMIDs is written whole, and may be long.
# NLM deletes few citations. More than both of these in one run is taken for a fault.
_MOST_DELETIONS, _MOST_DELETED_SHARE = 5, 0.1


def sync_query(run: Run, service: Service, query: Query, *, reread: bool = False) -> None:
    started = overlap_day()
    run.show("Searching PubMed", None)
    found = esearch.search(service, query.text)
    if found.dropped:
        run.setup.on_warning(
            f"PubMed did not find {', '.join(found.dropped)}, and searched for {found.querytranslation}."
        )
    query.translation = found.querytranslation
    query.trials_only |= run.setup.trials_only

    key = query.fetched_key
    fetched = set() if reread else set((run.overlay.snapshot.metadata(key) or b"").decode().split())
    matching = set(found.idlist)
    if fetched and not matching:
        raise _implausible(f'found nothing for "{query.text}", which had {len(fetched):,} records')
    revised = set(esearch.search(service, query.text, query.since).idlist) if fetched else set()
    most_deletions = max(_MOST_DELETIONS, _MOST_DELETED_SHARE * len(fetched))
    # A record that no longer matches was deleted or revised. Asking for it tells which.
    wanted = sorted((matching ^ fetched) | (revised & fetched), key=int)

    def written(received: set[str]) -> None:
        fetched.difference_update(received - matching)
        fetched.update(received & matching)

    def save() -> None:
        run.keep_metadata(key, lambda: " ".join(sorted(fetched)).encode())

    missing, fetches_between_saves = 0, 1 + len(wanted) // (_IDS_IN_A_FETCH * _MOST_SAVES)
    deleted: set[str] = set()
    for number, batch in enumerate(chunked(wanted, _IDS_IN_A_FETCH)):
        run.step, run.share = "Fetching from PubMed", min(1, (number + 1) * _IDS_IN_A_FETCH / len(wanted))
        # Each request names a record that is known to exist, so that a right answer is never empty.
        asked = [*batch, found.idlist[0]] if matching.isdisjoint(batch) else batch
        answer = _fetch(service, asked)
        received = take(run, PUBMED, f"PubMed's PMIDs {batch[0]} to {batch[-1]}", answer)
        rejected = sum(isinstance(reading, Rejection) for reading in answer)
        absent = set(asked) - received
        missing += max(0, len(absent & matching) - rejected)
        if not rejected:  # Otherwise an absent record may be one that could not be read.
            deleted |= absent - matching
        run.then(partial(written, received))
        run.then(partial(fetched.difference_update, absent & matching))  # So that the next run asks again.
        if number % fetches_between_saves == 0:
            run.then(save)
    is_believed = not missing and len(deleted) <= most_deletions
    if is_believed:
        _withdraw(run, deleted)
        run.then(partial(fetched.difference_update, deleted))
    if wanted or reread:
        run.then(save)
    run.flush()
    if missing:
        raise ServiceError(f"PubMed lists records that it did not send ({missing:,}); run this again to get them.")
    if not is_believed:
        raise _implausible(f'no longer has {len(deleted):,} of the records of "{query.text}"')
    if revised or not query.checked_at:  # After an empty answer the same days are asked for again.
        query.since = started
    query.checked_at, query.records = now(), len(matching)
    query.trials_only = run.setup.trials_only if reread else query.trials_only


def _implausible(claim: str) -> ServiceError:
    return ServiceError(
        f"PubMed {claim}. That looks like a fault, so nothing was deleted; run this again later. "
        "If PubMed's own site agrees, run it once with --reread, which accepts the new list and keeps the records."
    )


def _fetch(service: Service, pmids: list[str]) -> list[Reading]:
    return service.post("efetch.fcgi", _articles, {**esearch.identity(), "id": ",".join(pmids), "retmode": "xml"})


def _articles(answer: bytes) -> list[Reading]:
    if not (readings := parsed(answer)):
        raise PassingError("the answer holds no records")
    return readings


def _withdraw(run: Run, pmids: set[str]) -> None:
    """A record that also came in a PubMed file stays: only a search's own records go on its word."""
    held = [c for entry in run.overlay.holding(pmids) for c in entry.copies if c.id in pmids and c.source == PUBMED]
    from_files = {copy.id for copy in held if copy.origin != SERVICE}
    for pmid, version in sorted({(copy.id, copy.version) for copy in held if copy.id not in from_files}):
        run.add(as_copy(Deletion(pmid, version), PUBMED, SERVICE))
