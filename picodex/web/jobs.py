"""What the workers do for each request: one view of the index, library calls, and the answer as bytes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import json, structs

from picodex.api import strategies
from picodex.api.answers import Results
from picodex.api.export import Row, encode, hit_row
from picodex.api.models import load_annotator
from picodex.api.questions import Question
from picodex.api.search import Index
from picodex.api.status import coverage
from picodex.api.studies import studies_named, with_studies
from picodex.errors import UsageError
from picodex.records import MAX_RECORD_BYTES, Record
from picodex.web import schemas

if TYPE_CHECKING:
    from picodex import Annotator


def encoded(index: Index, operation: Callable[..., object], /, *arguments: object, **options: object) -> bytes:
    """For the library's operations whose result is the whole answer."""
    return json.encode(operation(index, *arguments, **options))


def search(
    index: Index, question: Question, limit: int, delivered: Sequence[str], cursor: str, *, facets: int, explain: bool
) -> tuple[bytes, list[str]]:
    """A page and, if another follows it, its ids."""
    with index.view() as view:
        page = view.answer(question).page(limit, skip=set(delivered), explain=explain, facets=facets)
        rows = with_studies(view.snapshot, _explained(page) if explain else map(hit_row, page.hits))
        results = schemas.Results(
            **structs.asdict(page.account),
            hits=[row.as_json() for row in rows],
            next=cursor if page.has_more else None,
            facets=page.facets,
        )
    return json.encode(results), [hit.id for hit in page.hits if page.has_more]


def _explained(page: Results) -> Iterator[Row]:
    for hit in page.hits:
        reasons, reports = page.reasons[hit.id], page.studies[hit.id].records
        yield hit_row(hit, text=hit.record.text, annotation=hit.annotation, explanation=reasons, reports=reports)


def evidence_map(index: Index, question: Question, rows: int, columns: int) -> bytes:
    with index.view() as view:
        return json.encode(view.answer(question).evidence_map(rows, columns))


def export(index: Index, question: Question, format: str, by_study: bool) -> Iterator[bytes]:
    with index.view() as view:
        yield from encode(view.answer(question).rows(by_study=by_study), format)


def translate_strategy(index: Index, /, **strategy: Any) -> bytes:
    return json.encode(strategies.translate_strategy(**strategy, index=index))


def export_strategy(index: Index, /, format: str, **strategy: Any) -> Iterator[bytes]:
    return encode(strategies.strategy_rows(index, **strategy), format)


def record(index: Index, name: str) -> bytes:
    with index.view() as view:
        return json.encode(view.whole_entry(view.show(name)))


def studies(index: Index, name: str) -> bytes:
    with index.view() as view:
        return json.encode(list(studies_named(view.snapshot, [name])))


def similar(index: Index, names: list[str], limit: int) -> bytes:
    with index.view() as view:
        rows = view.rows(view.similar(names, limit))
        return json.encode(schemas.Hits([row.as_json() for row in rows]))


def complete(index: Index, prefix: str, limit: int) -> bytes:
    return json.encode(index.complete(prefix, limit))


def health(index: Index) -> bytes:
    with index.view() as view:
        return json.encode(coverage(view.snapshot))


def annotate(index: Index, passage: Record, model: Path | None) -> bytes:
    if not passage.text.strip():
        raise UsageError("There is nothing to annotate; give a title, an abstract or both.")
    if passage.size > MAX_RECORD_BYTES:
        raise UsageError(f"The text has {passage.size:,} bytes, and the limit is {MAX_RECORD_BYTES:,}.")
    with index.view() as view:
        (annotation,) = _annotator(model, view.vocabulary.folder).annotate([passage])
    return json.encode(schemas.AnnotatedText(**structs.asdict(annotation), text=passage.text))


@cache
def _annotator(model: Path | None, vocabulary: Path) -> "Annotator":
    return load_annotator(model, vocabulary=vocabulary, device="cpu")
