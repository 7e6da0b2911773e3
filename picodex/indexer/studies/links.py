"""What people have ruled on studies. The rulings are kept in the index, and follow a record through merges."""

from collections import defaultdict

from picodex.engine.protocol import Snapshot
from picodex.indexer.duplicates.clustering import pair
from picodex.indexer.metadata import Metadata, read_metadata
from picodex.indexer.names import current


class Links(Metadata):
    NAME = "indexer/studies"

    linked: set[tuple[str, str]] = set()
    apart: set[tuple[str, str]] = set()  # Proposals that were turned down.
    unlinked: set[str] = set()  # Records whose registry numbers are not followed.

    def partners(self) -> dict[str, set[str]]:
        partners = defaultdict(set)
        for one, other in self.linked:
            partners[one].add(other)
            partners[other].add(one)
        return partners


def read_links(snapshot: Snapshot) -> Links:
    """The rulings, under the ids that their records have now."""
    stored = read_metadata(snapshot, Links)
    ids = stored.unlinked.union(*stored.linked, *stored.apart)
    now = {name: entry.id if entry else name for name, entry in current(snapshot, ids)}
    linked, apart = ({pair(now[one], now[other]) for one, other in pairs} for pairs in (stored.linked, stored.apart))
    return Links(linked, apart, {now[name] for name in stored.unlinked})
