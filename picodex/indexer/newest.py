"""Each source's newest publication date. The writer looks it up and stores it, so that `status` stays quick."""

import datetime

from picodex.engine.fields import Key, Number
from picodex.engine.plan import Range, Terms, all_of
from picodex.engine.protocol import Snapshot
from picodex.indexer.metadata import Sources
from picodex.schema.documents import decode_entry


def date_sources(snapshot: Snapshot, sources: Sources) -> None:
    """Set `published` for each source. Dates after today are print issues still to come, or mistakes."""
    today = int(f"{datetime.datetime.now(datetime.UTC):%Y%m%d}")
    for name, state in sources.sources.items():
        # Ordering a whole source is slow, and is needed only if its newest year has been removed.
        since = int(state.published[:4] or 0) * 10_000
        state.published = _newest(snapshot, name, since, today) or _newest(snapshot, name, 0, today)


def _newest(snapshot: Snapshot, source: str, first_day: int, last_day: int) -> str:
    plan = all_of(Terms(Key.SOURCE, (source,)), Range(Number.PUBLISHED, first_day, last_day))
    for match in snapshot.search(plan, sort=Number.PUBLISHED, limit=1, entries=True):
        record = decode_entry(match.entry).record
        return record.published or str(record.year)
    return ""
