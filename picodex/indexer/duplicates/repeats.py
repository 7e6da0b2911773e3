"""One export can give the same PMID to different papers, as when a spreadsheet's cell was dragged down."""

from msgspec.structs import replace

from picodex.formats.fields.normalise import finished
from picodex.indexer.duplicates.citations import Citation
from picodex.indexer.duplicates.compare import unrelated
from picodex.indexer.duplicates.copies import PUBMED
from picodex.records import Found, Record

_MOST_REMEMBERED = 100_000  # More than a database exports at once, and some tens of megabytes.


class RepeatedPmids:
    """Serves one file. Its copies with one id could never be split again, so they must not become one record."""

    def __init__(self) -> None:
        self._first: dict[str, Record] = {}
        self.count = 0
        self.first_place = ""

    def checked(self, found: Found) -> Found:
        """The reading, without its PMID if the file has already given that to an unrelated report."""
        record = found.record
        if not record.pmid or found.own_id or found.database == PUBMED:
            return found
        first = self._first.get(record.pmid)
        if first is None and len(self._first) < _MOST_REMEMBERED:
            self._first[record.pmid] = Record(
                record.id,
                record.title,
                original_title=record.original_title,
                doi=record.doi,
                authors=record.authors[:2],
                pages=record.pages,
            )
        if first is None or not unrelated(Citation(first), Citation(record)):
            return found
        self.count += 1
        self.first_place = self.first_place or found.place
        return replace(found, record=finished(replace(record, id="", pmid="")))
