"""One PubMed search, through E-utilities.

Each run lists all the search's PMIDs, which is cheap, and fetches those that are new to it or revised.
So a record is found however it came to match, and a run that was stopped goes on where it was.
"""

from functools import partial

from more_itertools import chunked

from picodex.http import Service, ServiceError
from picodex.indexer.duplicates.copies import PUBMED, SERVICE, as_copy
from picodex.indexer.metadata import Query, now
from picodex.indexer.run import Run
from picodex.indexer.sync import esearch
from picodex.indexer.sync.following import overlap_day, parsed, take
from picodex.records import Deletion, Reading, Rejection

_IDS_IN_A_FETCH = 200
_MOST_SAVES = 20  # The list of fetched PMIDs is written whole, and may be long.


def sync_query(run: Run, service: Service, text: str, *, reread: bool = False) -> None:
    started = overlap_day()
    run.show("Searching PubMed", None)
    found = esearch.search(service, text)
    if found.dropped:
        run.setup.on_warning(
            f"PubMed did not find {', '.join(found.dropped)}, and searched for {found.querytranslation}."
        )
    if not run.sources.followed(PUBMED, text):
        run.sources.queries.append(Query(PUBMED, text, started))
    (query,) = run.sources.followed(PUBMED, text)
    query.translation = found.querytranslation
    query.trials_only |= run.setup.trials_only

    note = query.fetched_key
    fetched = set() if reread else set((run.store.snapshot.note(note) or b"").decode().split())
    matching = set(found.idlist)
    revised = set(esearch.search(service, text, query.since).idlist) if fetched else set()
    # A record that no longer matches was deleted or revised. Asking for it tells which.
    wanted = sorted((matching ^ fetched) | (revised & fetched), key=int)

    def written(asked: list[str], received: set[str]) -> None:
        fetched.difference_update(asked)
        fetched.update(received & matching)

    def save() -> None:
        run.keep_metadata(note, lambda: " ".join(sorted(fetched)).encode())

    missing, fetches_between_saves = 0, 1 + len(wanted) // (_IDS_IN_A_FETCH * _MOST_SAVES)
    for number, asked in enumerate(chunked(wanted, _IDS_IN_A_FETCH)):
        run.step, run.share = "Fetching from PubMed", min(1, (number + 1) * _IDS_IN_A_FETCH / len(wanted))
        answer = _fetch(service, asked)
        received = take(run, PUBMED, f"PubMed's PMIDs {asked[0]} to {asked[-1]}", answer)
        rejected = sum(isinstance(reading, Rejection) for reading in answer)
        absent = set(asked) - received
        missing += max(0, len(absent & matching) - rejected)
        if not rejected:  # Otherwise an absent record may be one that could not be read.
            _withdraw(run, absent - matching)
        run.then(partial(written, asked, received))
        if number % fetches_between_saves == 0 or asked[-1] == wanted[-1]:
            run.then(save)
    run.flush()
    if missing:
        raise ServiceError(f"PubMed lists records that it did not send ({missing:,}); run this again to get them.")
    query.since, query.checked_at, query.records = started, now(), len(matching)
    query.trials_only = run.setup.trials_only if reread else query.trials_only


def _fetch(service: Service, pmids: list[str]) -> list[Reading]:
    return service.post("efetch.fcgi", parsed, {**esearch.identity(), "id": ",".join(pmids), "retmode": "xml"})


def _withdraw(run: Run, pmids: set[str]) -> None:
    held = (copy for entry in run.store.holding(pmids) for copy in entry.copies)
    for pmid, version in sorted({(c.id, c.version) for c in held if c.id in pmids and c.source == PUBMED}):
        run.add(as_copy(Deletion(pmid, version), PUBMED, SERVICE))
