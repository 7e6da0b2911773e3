"""What a run is asked to use, and which model and vocabulary that means for a given index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import msgspec

from picodex.annotations import Annotation
from picodex.engine.protocol import Engine, HasMetadata
from picodex.errors import UsageError
from picodex.formats.decoding import check_encoding
from picodex.indexer.metadata import Models, read_metadata
from picodex.records import Record
from picodex.schema.catalogue import own_vocabulary, read_manifest

if TYPE_CHECKING:
    from picodex.vocabulary import Vocabulary

BUNDLED = "bundled"


class Annotates(Protocol):
    def annotate(self, records: Sequence[Record]) -> list[Annotation]: ...


@dataclass(frozen=True)
class Progress:
    step: str  # "Indexing embase.ris"
    records: int  # Dealt with so far in this run.
    share: float | None = None  # Of the whole run, if that can be known.


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How records are annotated and written. Left out, `model` and `vocabulary` are the index's own."""

    model: Path | str | None = None  # A folder from `picodex train`, or "bundled".
    vocabulary: Path | str | None = None  # A folder from `picodex vocabulary`, or "bundled".
    device: str = "auto"
    workers: int | None = None  # Processes; by default one for each core, up to 12.
    trials_only: bool = False
    encoding: str | None = None  # Of text files, such as "cp1250"; by default it is detected.
    rejects: Path | str | None = None  # Where rejected records are listed; by default in the index's cache folder.
    annotator: Annotates | None = None  # One of your own, in place of a model. It runs in the calling process.
    on_progress: Callable[[Progress], None] = lambda _: None
    on_warning: Callable[[str], None] = lambda _: None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"The number of workers must be 1 or more, not {self.workers}.")
        if self.rejects and Path(self.rejects).is_dir():
            raise UsageError(f"{self.rejects} is a folder; name a file for the rejected records.")
        check_encoding(self.encoding)


@dataclass(frozen=True)
class ModelChoice:
    vocabulary: "Vocabulary"
    model: Path | None
    fingerprint: str
    models: Models


def choose(engine: Engine, snapshot: HasMetadata, setup: Setup, *, afresh: bool = False) -> ModelChoice:
    """Only a new index or a refresh (`afresh`) may change the model or the vocabulary."""
    from picodex.vocabulary import Vocabulary

    manifest, known = read_manifest(snapshot), read_metadata(snapshot, Models)
    asked_model = setup.model or known.model_folder or BUNDLED
    model = None if asked_model == BUNDLED else Path(asked_model).absolute()
    if model and not setup.model and not setup.annotator and not model.is_dir():
        raise UsageError(
            f"The index was annotated with the model in {model}, which is not there; name it with --model."
        )
    fingerprint = _fingerprint(model, setup.annotator)

    if setup.vocabulary:
        bundled = setup.vocabulary == BUNDLED
        vocabulary = Vocabulary.bundled() if bundled else Vocabulary.open(Path(setup.vocabulary).absolute())
    else:
        bundled = known.bundled_vocabulary
        vocabulary = Vocabulary.bundled() if afresh and bundled else own_vocabulary(engine, snapshot)
    if afresh or manifest is None:
        return ModelChoice(vocabulary, model, fingerprint, Models(str(model or ""), bundled))

    if vocabulary.fingerprint != manifest.vocabulary_fingerprint:
        raise UsageError(
            f"The index has another vocabulary ({manifest.vocabulary_name}); leave out --vocabulary, "
            "or change to the new one with `picodex index --refresh`."
        )
    if fingerprint == manifest.annotator:
        folder = str(model or "") if known.model_folder else ""
        return ModelChoice(vocabulary, model, fingerprint, msgspec.structs.replace(known, model_folder=folder))
    if model or known.model_folder or setup.annotator:
        raise UsageError(
            f"The index was annotated with another model than {model or 'the one given'}; use that, "
            "or change to the new one with `picodex index --refresh`."
        )
    # An upgrade brought a new bundled model. Stopping a nightly job for that would cost more than mixing the two.
    return ModelChoice(vocabulary, None, fingerprint, msgspec.structs.replace(known, mixed=True))


def _fingerprint(model: Path | None, annotator: Annotates | None) -> str:
    if annotator:
        return type(annotator).__name__
    from picodex.selector import model_fingerprint

    return model_fingerprint(model)
