"""Annotating without an index, and training a model."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from picodex.annotations import Annotation
from picodex.indexer.setup import BUNDLED
from picodex.records import Record
from picodex.selector.settings import TrainingPlan
from picodex.vocabulary import Vocabulary

if TYPE_CHECKING:
    from picodex.selector import Annotator

_RECORDS_AT_ONCE = {"cpu": 64, "cuda": 512}


def folder_unless_bundled(given: Path | str | None) -> Path | None:
    """A model or a vocabulary is named in the same way with an index and without."""
    return None if given is None or given == BUNDLED else Path(given)


def check_model(folder: Path) -> None:
    """Raises PicodexError if the folder holds no model. The model is not loaded."""
    from picodex.selector.storage import model_folder

    model_folder(folder)


def open_vocabulary(given: Path | str | None) -> Vocabulary:
    folder = folder_unless_bundled(given)
    return Vocabulary.bundled() if folder is None else Vocabulary.open(folder)


def load_annotator(
    model: Path | str | None = None, *, vocabulary: Path | str | None = None, device: str = "auto"
) -> "Annotator":
    """Loading takes a few seconds, so keep the annotator if records come in several batches."""
    from picodex.selector import Annotator

    return Annotator.load(folder_unless_bundled(model), open_vocabulary(vocabulary), device)


def annotate(
    records: Iterable[Record],
    model: Path | str | None = None,
    *,
    vocabulary: Path | str | None = None,
    device: str = "auto",
) -> Iterator[tuple[Record, Annotation]]:
    """Each record with its annotation, in order and streamed. `read_records` gives the records of files."""
    unread = iter(records)
    batch = list(islice(unread, 1))  # A bad file is reported before the wait for the model.
    annotator = load_annotator(model, vocabulary=vocabulary, device=device)
    while batch:
        yield from zip(batch, annotator.annotate(batch), strict=True)
        batch = list(islice(unread, _RECORDS_AT_ONCE[annotator.tagger.device.type]))


def train(
    output: Path | str,
    paths: Iterable[Path | str] = (),
    *,
    corpora: Path | str | None = None,
    base: Path | str | None = None,
    plan: TrainingPlan | None = None,
    vocabulary: Path | str | None = None,
    device: str = "auto",
    on_progress: Callable[[str], None] | None = None,
) -> None:
    """Train a model into the folder `output`, from labelled JSON Lines, a folder of public corpora, or both.

    With `corpora` and no `base`, everything is learnt from nothing. Otherwise `base`, by default the bundled model,
    is adjusted. The same call again resumes a run that was stopped.
    """
    from picodex.selector.training.corpora import Corpora
    from picodex.selector.training.recipe import Recipe

    Recipe(
        Path(output),
        [Path(path) for path in paths],
        None if corpora is None else Corpora(Path(corpora)),
        None if base is None else Path(base),
        plan or TrainingPlan(),
        open_vocabulary(vocabulary),
        device,
        on_progress or (lambda _: None),
    ).run()
