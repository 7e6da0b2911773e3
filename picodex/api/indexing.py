"""Writing an index: adding files, annotating again, copying and removing. Each call holds the index's lock."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from picodex.engine import open_engine
from picodex.engine.plan import EVERYTHING
from picodex.engine.protocol import Contents, Engine, missing
from picodex.errors import PicodexError, UsageError
from picodex.formats import input_files
from picodex.formats.archives import STDIN
from picodex.indexer import edits
from picodex.indexer.files import index_files
from picodex.indexer.metadata import Models, read_metadata
from picodex.indexer.rebuild import rebuild
from picodex.indexer.run import catch_up, running, writing
from picodex.indexer.setup import ModelChoice, Progress, Setup, choose
from picodex.indexer.summary import IncompleteError, Summary
from picodex.indexer.workers.pool import default_workers
from picodex.schema.catalogue import own_vocabulary, read_manifest

__all__ = [
    "IncompleteError",
    "Progress",
    "Setup",
    "Summary",
    "copy_index",
    "default_workers",
    "index",
    "refresh",
    "remove",
]


def index(
    paths: Iterable[Path | str] | Path | str,
    location: str | Path,
    setup: Setup | None = None,
    *,
    source: str = "",
    reread: bool = False,
) -> Summary:
    """Read, annotate and write files or folders. Files that are unchanged are skipped, unless `reread`.

    Rereading keeps out what was removed from a file, and keeps its `trials_only`.

    `source` names the database for the counts; by default it is what each file says, or else the file's name.
    A file that cannot be read to its end raises IncompleteError, after all else has been written.
    """
    setup, given = setup or Setup(), [paths] if isinstance(paths, str | Path) else list(paths)
    # The index, or the last run's rejects, may lie in a folder that is to be indexed.
    ours = {Path(path).expanduser().resolve() for path in (location, setup.rejects) if path}

    def is_ours(path: Path) -> bool:
        return path != STDIN and not ours.isdisjoint((real := path.resolve(), *real.parents))

    if clash := next(filter(is_ours, map(Path, given)), None):
        raise UsageError(f"{clash} cannot be both read and written; name another place for --index or --rejects.")
    files = [file for file in input_files(given) if not is_ours(file)]
    with running(location, setup) as run:
        index_files(run, files, source.strip(), reread=reread)
    return run.summary.completed()


def refresh(location: str | Path, setup: Setup | None = None) -> Summary:
    """Annotate every stored record again, into a new generation. No source file is needed.

    This also upgrades an index that an earlier release made.
    """
    setup = setup or Setup()
    with writing(location, create=False, rebuilding=True) as (engine, writer):
        with engine.contents() as contents:
            choice = choose(engine, contents, setup, afresh=True)
            summary = rebuild(contents, writer, choice, setup, annotate=True)
        catch_up(engine, writer)
    return summary


def copy_index(source: str | Path, target: str | Path, setup: Setup | None = None, *, replace: bool = False) -> int:
    """Copy an index, between engines too, without annotating again. Returns the number of records.

    The target switches to the copy when that is complete. One that holds records, or is damaged, needs `replace`.
    """
    setup = setup or Setup()
    with closing(open_engine(source)) as origin:
        if not origin.exists():
            raise missing(origin.location)
        with writing(target, create=True, rebuilding=True) as (engine, writer):
            if engine.cache.resolve() == origin.cache.resolve():  # Each index has a cache of its own.
                raise UsageError(f"{engine.location} is the index to be copied; name another target.")
            if not replace:
                _refuse_filled(engine)
            with origin.contents() as contents:
                choice = _as_annotated(origin, contents)
                count = rebuild(contents, writer, choice, setup, annotate=False).records
                if contents.is_outdated():
                    setup.on_warning(
                        "The copy keeps the annotations of an earlier picodex. "
                        "Run `picodex index --refresh` on it to add what this one finds, such as a trial's arms."
                    )
            catch_up(engine, writer)
    return count


def _refuse_filled(engine: Engine) -> None:
    try:
        if not engine.exists():
            return
        with engine.snapshot() as snapshot:
            held = snapshot.count(EVERYTHING)
    except PicodexError as error:
        raise PicodexError(f"{error} To overwrite it with the copy instead, add --replace.") from error
    if held:
        raise UsageError(f"{engine.location} already holds records ({held:,}); add --replace to lose them.")


def _as_annotated(engine: Engine, contents: Contents) -> ModelChoice:
    if (manifest := read_manifest(contents)) is None:
        raise PicodexError(f"Nothing has been indexed at {engine.location} yet, so there is nothing to copy.")
    return ModelChoice(own_vocabulary(engine, contents), None, manifest.annotator, read_metadata(contents, Models))


def remove(
    location: str | Path,
    ids: Iterable[str] | str = (),
    setup: Setup | None = None,
    *,
    sources: Iterable[str] | str = (),
) -> Summary:
    """Delete records by id, former id or DOI, or take out all that a source gave. Indexing it again brings it back."""
    names, origins = ([given] if isinstance(given, str) else list(given) for given in (ids, sources))
    if bool(names) == bool(origins):
        raise UsageError("Give either the ids of the records to remove, or --source.")
    with running(location, setup or Setup(), create=False) as run:
        edits.remove_records(run, names)
        edits.remove_sources(run, set(origins))
    return run.summary
