"""Writing an index: adding files, annotating again, copying and removing. Each call holds the index's lock."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from picodex.engine import open_engine
from picodex.engine.plan import EVERYTHING
from picodex.errors import PicodexError, UsageError
from picodex.formats import input_files
from picodex.formats.archives import STDIN
from picodex.indexer import edits
from picodex.indexer.files import index_files
from picodex.indexer.metadata import Models, read_metadata
from picodex.indexer.rebuild import rebuild
from picodex.indexer.run import catch_up, running, writing
from picodex.indexer.setup import Choice, Progress, Setup, choose
from picodex.indexer.summary import IncompleteError, Summary
from picodex.schema.catalogue import own_vocabulary, read_manifest

__all__ = ["IncompleteError", "Progress", "Setup", "Summary", "copy_index", "index", "refresh", "remove"]


def index(
    paths: Iterable[Path | str] | Path | str,
    location: str | Path,
    setup: Setup | None = None,
    *,
    source: str = "",
    reread: bool = False,
) -> Summary:
    """Read, annotate and write files or folders. Files that are unchanged are skipped, unless `reread`.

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
    """Annotate every stored record again, into a new generation. No source file is needed."""
    setup = setup or Setup()
    with writing(location, create=False) as (engine, writer):
        with writer.snapshot() as snapshot:
            choice = choose(engine, snapshot, setup, afresh=True)
            count = rebuild(snapshot, writer, choice, setup, annotate=True)
        catch_up(engine, writer, choice.vocabulary)
    return Summary(refreshed=count, records=count)


def copy_index(source: str | Path, target: str | Path, setup: Setup | None = None, *, replace: bool = False) -> int:
    """Copy an index, between engines too, without annotating again. Returns the number of records.

    The target switches to the copy when that is complete. One that holds records needs `replace`.
    """
    with closing(open_engine(source)) as origin, origin.snapshot() as snapshot:
        if (manifest := read_manifest(snapshot)) is None:
            raise PicodexError(f"Nothing has been indexed at {origin.location} yet, so there is nothing to copy.")
        choice = Choice(own_vocabulary(origin, snapshot), None, manifest.annotator, read_metadata(snapshot, Models))
        with writing(target, create=True) as (engine, writer):
            with writer.snapshot() as before:
                held = before.count(EVERYTHING)
                if read_manifest(before) == manifest:
                    raise UsageError(f"{engine.location} is the index to be copied; name another target.")
            if held and not replace:
                raise UsageError(f"{engine.location} already holds records ({held:,}); add --replace to lose them.")
            count = rebuild(snapshot, writer, choice, setup or Setup(), annotate=False)
            catch_up(engine, writer, choice.vocabulary)
    return count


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
