"""Keeping an index up to date with PubMed and ClinicalTrials.gov."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from picodex.engine import open_engine
from picodex.errors import NotFoundError, UsageError
from picodex.http import Patience, Service, ServiceError
from picodex.indexer import edits
from picodex.indexer.duplicates.copies import PUBMED
from picodex.indexer.files import UnreadableFileError
from picodex.indexer.run import Run, running
from picodex.indexer.setup import Setup
from picodex.indexer.summary import Summary
from picodex.indexer.sync import ctgov, esearch, pubmed_files, pubmed_query
from picodex.indexer.sync.following import follow

__all__ = ["Patience", "stop_following", "sync_ctgov", "sync_pubmed"]


def sync_pubmed(
    location: str | Path,
    setup: Setup | None = None,
    *,
    queries: Iterable[str] | str = (),
    everything: bool = False,
    base_url: str | None = None,
    eutils_url: str | None = None,
    max_files: int | None = None,
    reread: bool = False,
    patience: Patience | None = None,
) -> Summary:
    """Fetch these searches, and follow them from now on; with none, all that the index already follows.

    `everything` follows all of PubMed's files. `base_url` replaces the address of those files, or that of
    E-utilities in a run without them. Raises IncompleteError if a service fails, and UsageError if there is
    nothing to follow.
    """
    texts, patience = _texts(queries), patience or Patience()
    if not (texts or everything or _exists(location)):
        raise _nothing_followed(location, PUBMED)
    with running(location, setup or Setup(), keep_rejects=True) as run:
        with_files = everything or (not texts and run.sources.feed is not None)
        texts = texts or [query.text for query in run.sources.followed(PUBMED)]
        if not (with_files or texts):
            raise _nothing_followed(location, PUBMED)
        if with_files and texts and base_url and not eutils_url:
            raise UsageError("This run needs both PubMed's files and E-utilities; give --eutils-url beside --base-url.")
        files = Service(base_url or _mirror("PUBMED") or pubmed_files.BASE_URL, pubmed_files.INTERVAL, patience)
        eutils = Service(eutils_url or base_url or _mirror("EUTILS") or esearch.BASE_URL, esearch.interval(), patience)
        with closing(files), closing(eutils):
            searches = follow(run, PUBMED, texts)
            if with_files:
                with _noting_failure(run):
                    pubmed_files.sync_files(run, files, max_files, reread=reread)
            for search in searches:
                with _noting_failure(run):
                    pubmed_query.sync_query(run, eutils, search, reread=reread)
    return run.summary.completed()


def sync_ctgov(
    location: str | Path,
    setup: Setup | None = None,
    *,
    queries: Iterable[str] | str = (),
    everything: bool = False,
    base_url: str | None = None,
    reread: bool = False,
    patience: Patience | None = None,
) -> Summary:
    """Like `sync_pubmed`, for ClinicalTrials.gov. A query is what its site takes under "Other terms"."""
    texts = [*_texts(queries), *([""] if everything else [])]
    if not (texts or _exists(location)):
        raise _nothing_followed(location, ctgov.NAME)
    service = Service(base_url or _mirror("CTGOV") or ctgov.BASE_URL, ctgov.INTERVAL, patience or Patience())
    with closing(service), running(location, setup or Setup(), keep_rejects=True) as run:
        if not (texts := texts or [query.text for query in run.sources.followed(ctgov.NAME)]):
            raise _nothing_followed(location, ctgov.NAME)
        for search in follow(run, ctgov.NAME, texts):
            with _noting_failure(run):
                ctgov.sync_registry(run, service, search, reread=reread)
    return run.summary.completed()


def stop_following(location: str | Path, text: str) -> None:
    """Forget a remembered search, of either service. Its records stay."""
    with running(location, Setup(), create=False) as run:
        if not (known := [query for query in run.sources.queries if query.text == " ".join(text.split())]):
            raise NotFoundError(f'The index follows no search "{text}"; `picodex status` lists those that it does.')
        for query in known:
            edits.forget(run, query)


def _mirror(service: str) -> str | None:
    return os.environ.get(f"PICODEX_{service}_URL")


def _exists(location: str | Path) -> bool:
    with closing(open_engine(location)) as engine:
        return engine.exists()


def _nothing_followed(location: str | Path, service: str) -> UsageError:
    """A mistyped --index in a cron line must not begin a download that takes days."""
    return UsageError(
        f"{location} follows nothing in {service} yet; give --query to follow a search, "
        f"or --everything to follow all of {service}."
    )


def _texts(queries: Iterable[str] | str) -> list[str]:
    texts = [" ".join(text.split()) for text in ([queries] if isinstance(queries, str) else queries)]
    if not all(texts):
        raise UsageError("A query is empty; to fetch the whole service, give --everything instead.")
    return list(dict.fromkeys(texts))


@contextmanager
def _noting_failure(run: Run) -> Iterator[None]:
    """What arrived before the failure is still written."""
    try:
        yield
    except (ServiceError, UnreadableFileError) as error:
        run.summary.failures.append(str(error))
