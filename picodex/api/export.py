"""Records and hits as rows for the writers."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, json

from picodex.annotations import Facet, Traits
from picodex.api.studies import with_studies
from picodex.engine.fields import Key
from picodex.engine.plan import Terms
from picodex.engine.protocol import Snapshot
from picodex.entries import Entry
from picodex.formats import Row
from picodex.query.explain.reasons import reasons
from picodex.query.hits import Hit
from picodex.query.search import Search
from picodex.records import Record


class _Named(Struct, gc=False):
    name: str


class _Findings(Struct):
    trial_probability: float
    concepts: dict[Facet, tuple[_Named, ...]]
    traits: Traits


class _Exported(Struct):
    """What a row needs of an Entry. Decoding the rest would be a sixth of an export's time."""

    record: Record
    annotation: _Findings | None = None


_decode_exported = json.Decoder(_Exported).decode


def stored_row(entry: bytes, **columns: object) -> Row:
    return row(_decode_exported(entry), **columns)


def row(entry: Entry | _Exported, **columns: object) -> Row:
    """The record, with its PICO concepts as keywords and its traits as further columns."""
    if (annotation := entry.annotation) is None:
        return Row(entry.record, (), columns)
    keywords = (f"{facet}: {concept.name}" for facet, concepts in annotation.concepts.items() for concept in concepts)
    traits = {
        "design": annotation.traits.design,
        "sample_size": annotation.traits.sample_size,
        "trial_probability": round(annotation.trial_probability, 3),
        "study": "",  # `with_studies` fills it.
    }
    return Row(entry.record, tuple(keywords), columns | traits)


def whole_entry(snapshot: Snapshot, entry: Entry) -> dict[str, object]:
    """The record's JSON, with the text that was annotated, the annotation and the sources."""
    whole = row(entry, text=entry.record.text, annotation=entry.annotation, sources=entry.sources)
    return next(with_studies(snapshot, [whole])).as_json()


def hit_row(hit: Hit, **columns: object) -> Row:
    return row(hit.entry, **columns, score=hit.score, match=hit.match)


def search_rows(
    search: Search, limit: int | None = None, *, explain: bool = False, by_study: bool = False, **columns: object
) -> Iterator[Row]:
    """A search's hits in order, or with each study's together; with no limit, the whole result."""
    if explain:
        hits = search.hits(limit)
        rows = (hit_row(hit, **columns, explanation=reasons(search, hit.record, hit.annotation)) for hit in hits)
    else:
        stored = search.stored_hits(limit)
        rows = (stored_row(entry, **columns, score=score, match=kind) for entry, score, kind in stored)
    return with_studies(search.snapshot, rows, by_study=by_study)


def trec_run(snapshot: Snapshot, rankings: Iterable[tuple[str, Iterable[str]]]) -> Iterator[bytes]:
    """Each topic's ranked ids as TREC lines.

    Scoring tools sort by score, so that is made from the rank. They ignore the second column, so it marks retractions.
    """
    retracted = set(snapshot.ids(Terms(Key.HAS, ("retraction",))))
    for topic, ids in rankings:
        for rank, record in enumerate(ids, 1):
            mark = "RETRACTED" if record in retracted else "Q0"
            yield f"{topic} {mark} {'_'.join(record.split())} {rank} {-rank} picodex\n".encode()
