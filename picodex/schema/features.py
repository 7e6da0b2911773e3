"""What ranking needs of a record. The engine stores it, and a local cache with FAISS's indexes is filled from there."""

import shutil
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from picodex.annotations import Annotation, Facet
from picodex.engine.fields import Number
from picodex.engine.plan import Range
from picodex.engine.protocol import Engine, Snapshot
from picodex.engine.texts import role_passages
from picodex.errors import PicodexError
from picodex.records import Record
from picodex.schema.catalogue import read_manifest
from picodex.vectors import record_index
from picodex.vectors.record_index import Part, RecordIndex
from picodex.vectors.records import FEATURES, quantise, record_vectors
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.semantic_types import DRUG_ACTION, PREPARATION, SUBSTANCE, has_type


def role_texts(record: Record, annotation: Annotation) -> list[str]:
    """The record's triplet in words: for each facet, its tagged passages and the names of its concepts."""
    return [
        " ".join([*role_passages(record, annotation, facet), *(found.name for found in annotation.concepts[facet])])
        for facet in Facet
    ]


def pack_features(record: Record, annotation: Annotation, vocabulary: Vocabulary) -> bytes:
    vectors = record_vectors(record.title, record.abstract or record.other_abstract, role_texts(record, annotation))
    gives_drug = any(is_one_drug(vocabulary, found.id) for found in annotation.concepts[Facet.INTERVENTION])
    return np.array((int(100 * annotation.trial_probability), gives_drug, quantise(vectors)), FEATURES).tobytes()


def is_one_drug(vocabulary: Vocabulary, concept: str) -> bool:
    """It is neither a class of drugs nor a dosage form."""
    if not has_type(vocabulary, concept, SUBSTANCE) or has_type(vocabulary, concept, PREPARATION + DRUG_ACTION):
        return False
    return bool(vocabulary.classes(concept)) or not vocabulary.children(concept)


def caught_up_vectors(engine: Engine, snapshot: Snapshot, earlier: RecordIndex | None = None) -> RecordIndex:
    """The vectors of all that the snapshot holds."""
    full = [part for part in earlier.parts if part.position % record_index.PART_SIZE == 0] if earlier else []
    return RecordIndex([*full, *caught_up_parts(engine, snapshot, len(full))])


def caught_up_parts(engine: Engine, snapshot: Snapshot, skipped: int = 0) -> Iterator[Part]:
    """Each part in turn, once its file is up to date. The files of earlier generations are removed."""
    manifest, sequence, size = read_manifest(snapshot), snapshot.sequence(), record_index.PART_SIZE
    folder = engine.cache / f"vectors-{manifest.generation if manifest else 'empty'}"
    for first in range(skipped * size, sequence, size):
        path, last = folder / f"{first // size}.index", min(first + size, sequence)
        part = Part.read(path)
        if part.position > last:  # The index may have been restored from a backup.
            part = Part()
        if part.position < last:
            written = snapshot.search(Range(Number.SEQUENCE, max(part.position, first) + 1, last), features=True)
            part = part.extended(((match.sequence, match.id, match.features) for match in written), last)
            with suppress(OSError, PicodexError):  # A reader of a read-only index catches up in memory.
                part.save(path)
                if (saved := Part.read(path)).position == last:
                    part = saved  # Mapped from its file, it takes less memory.
                for other in {*engine.cache.glob("vectors-*"), *engine.cache.glob("triplets-*")} - {folder}:
                    shutil.rmtree(other)
        yield part
