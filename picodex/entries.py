"""What an index stores for each id: the merged record, its annotation, and where it came from."""

from collections.abc import Iterable
from enum import StrEnum

from picodex.annotations import Annotation
from picodex.records import Frozen, Record


class Sighting(Frozen, frozen=True, array_like=True):
    """How often one file gave a citation. Reading the file again counts nothing twice, since its rows are known."""

    origin: str
    revision: int
    last_row: int
    times: int = 1


class Copy(Frozen, frozen=True):
    """One source's version of a record."""

    id: str  # The id that this copy would have alone.
    source: str
    record: Record | None = None  # None when it equals the entry's record, to halve the store, or is withdrawn.
    origin: str = ""  # The ledger's key for the file, or the name of a feed.
    revision: int = 0  # Orders the copies of one origin.
    version: int = 1  # PubMed's version of the PMID.
    own_id: bool = False
    withdrawn: bool = False
    screened: bool = False  # It has only ever been read under --trials-only. This is not a review's screening.
    given: tuple[Sighting, ...] = ()  # One copy has these for all with its id and source.


class Merge(Frozen, frozen=True):
    """Why two ids are one record."""

    id: str
    other: str
    reason: str


class Fate(StrEnum):
    """Why an entry is a tombstone. Each value completes "The record was ..."."""

    WITHDRAWN = "deleted by its source"
    REMOVED = "removed from the index"
    LEFT_OUT = "left out as not a trial"
    MERGED = "merged into another record"


class Entry(Frozen, frozen=True):
    """A deleted entry is a tombstone: `Snapshot.get` returns it, and no plan matches it."""

    record: Record
    annotation: Annotation | None = None  # Only a tombstone has none.
    copies: tuple[Copy, ...] = ()
    aliases: tuple[str, ...] = ()  # Former ids and folded DOIs, which still find the record.
    study_ids: tuple[str, ...] = ()  # Registry numbers that link the reports of one trial.
    duplicate_keys: tuple[str, ...] = ()  # Shared with records that may be the same report.
    flags: tuple[str, ...] = ()  # The indexer's own searchable marks.
    sequence: int = 0
    deleted: bool = False
    fate: Fate | None = None  # After Fate.MERGED, the id is an alias of the record that lives on.
    merges: tuple[Merge, ...] = ()

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def sources(self) -> tuple[str, ...]:
        """The sources that hold this record now, in alphabetical order."""
        return tuple(sorted({copy.source for copy in standing(self.copies)}))


def standing(copies: Iterable[Copy]) -> list[Copy]:
    """The copies that their source has not withdrawn."""
    copies = list(copies)
    withdrawn = {(copy.source, copy.id, copy.version) for copy in copies if copy.withdrawn}
    return [copy for copy in copies if (copy.source, copy.id, copy.version) not in withdrawn] if withdrawn else copies
