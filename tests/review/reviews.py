"""A review over invented records that are written straight into an index."""

from msgspec.structs import replace

from picodex.api.saved import SavedSearches
from picodex.api.search import open_index
from picodex.entries import Copy, Entry, Fate
from picodex.indexer.duplicates.citations import Citation
from picodex.indexer.duplicates.entries import SEVERAL_COPIES
from picodex.records import Record
from tests.strategy import shelf

PLACES = "Ash Birch Cedar Dogwood Elm Fir Gorse Hazel Ivy Juniper Kapok Larch Maple Nutmeg Oak Pine".split()


def paper(name, title, abstract="", **fields):
    made = shelf.record(name, title, abstract, **fields)
    return replace(made, duplicate_keys=Citation(made.record).keys)


def trial(name, **fields):
    """Its name must be one letter."""
    return paper(name, f"Budesonide for asthma: the invented {PLACES[ord(name) - ord('a')]} trial", **fields)


def merged(kept, other):
    """What the indexer writes when it merges two records."""
    copies = (*kept.copies, *(Copy(copy.id, "Embase", other.record) for copy in other.copies))
    return replace(kept, copies=copies, aliases=(other.id,), flags=(SEVERAL_COPIES,)), gone(other.id, Fate.MERGED)


def gone(name, fate=Fate.WITHDRAWN):
    return Entry(Record(name), deleted=True, fate=fate)


class Shelf:
    def __init__(self, location, folder, entries, search="asthma.tw."):
        self.location, self.folder, self.saved = location, folder, SavedSearches(folder / "saved")
        self.saved.add("review", search, exist_ok=True)
        self.write(*entries)
        self.index = open_index(location)
        self.review = self.saved.screening("review", self.index)

    def write(self, *entries):
        shelf.write(self.location, entries)

    def offered(self, **options):
        return "".join(sorted(hit.id for hit in self.review.next(100, **options)))

    def results(self, **options):
        return {row.record.id: row.columns["decision"] for row in self.review.rows(**options)}

    def file(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name
