"""Read files into a run, and keep the ledger that lets the next run pass over them."""

import hashlib
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from stat import S_ISREG

from picodex.errors import PicodexError
from picodex.formats import NoRecordsError, read
from picodex.formats.archives import STDIN, name_of
from picodex.indexer.duplicates.copies import NUMBERED_FILES, PUBMED, as_copy, file_revision
from picodex.indexer.metadata import FileRead, Unfinished, now
from picodex.indexer.run import Run
from picodex.records import Found, Reading, Rejection

NUMBERED = re.compile(r"pubmed(\d\d)n(\d{4})(?!\d)")

# A file with more rejections than the ledger keeps is read again each time, so that none is forgotten.
_REJECTIONS_KEPT = 100


class UnreadableFileError(PicodexError):
    """A file failed. The run itself can go on, and what the file gave before is kept."""


def md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def index_files(run: Run, paths: Sequence[Path], source: str = "", *, reread: bool = False) -> None:
    """A file that fails is named in the summary, and does not stop the others."""
    waiting: list[tuple[Path, FileRead, os.stat_result | None]] = []
    for path in paths:
        try:
            status = None if path == STDIN or not S_ISREG((found := path.stat()).st_mode) else found
            file = _unread(run, path, status, source, reread)
        except OSError as error:
            run.summary.failures.append(f"{name_of(path)} cannot be read: {error.strerror}.")
        else:
            waiting += [(path, file, status)] if file else []

    total, before = sum(status.st_size for *_, status in waiting if status), 0
    for path, file, status in waiting:

        def on_progress(consumed: int, before: int = before, sized: bool = bool(status)) -> None:
            run.share = (before + consumed) / total if sized and total else None

        try:
            index_file(run, path, file, status.st_mtime_ns if status else time.time_ns(), on_progress)
        except UnreadableFileError as error:
            run.summary.failures.append(str(error))
        before += status.st_size if status else 0


def origin_of(path: Path) -> str:
    return hashlib.blake2b(os.fsencode(path if path == STDIN else path.resolve()), digest_size=6).hexdigest()


def new_file(run: Run, name: str, checksum: str, signature: str = "", source: str = "") -> FileRead:
    numbered = NUMBERED.search(name)
    revision = file_revision(int(numbered[1]), int(numbered[2])) if numbered else 0
    return FileRead(
        name, checksum, signature, now(), revision=revision, source=source, trials_only=run.setup.trials_only
    )


def _unread(run: Run, path: Path, status: os.stat_result | None, source: str, reread: bool) -> FileRead | None:
    """The ledger's line for a file that has to be read. One that need not is counted in the summary."""
    name = "stdin" if path == STDIN else name_of(Path(path.name))
    if status is None:
        return new_file(run, name, "", source=source)
    signature = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    known = run.ledger.files.get(origin_of(path))
    checksum = known.md5 if known and known.signature == signature else md5(path)
    source = source or (known.source if known else "")
    if reread or not (known and known.md5 == checksum and _still_holds(run, known, source)):
        return new_file(run, name, checksum, signature, source)
    known.signature = signature
    run.summary.skipped_files += 1
    run.summary.read += sum(known.records.values())
    run.summary.unchanged += sum(known.records.values())
    for rejection in known.rejections:
        run.rejects.add(rejection)
    return None


def is_whole(run: Run, known: FileRead) -> bool:
    """The index still has all that this run would take from the file."""
    return not known.depleted and (run.setup.trials_only or not known.trials_only)


def _still_holds(run: Run, known: FileRead, source: str) -> bool:
    return source == known.source and is_whole(run, known) and known.rejected == len(known.rejections)


def index_file(
    run: Run, path: Path, file: FileRead, modified: int, on_progress: Callable[[int], None] | None = None
) -> None:
    """`modified` orders exports that give the same citation with no date of revision."""
    origin = origin_of(path)
    run.step = f"Indexing {file.name}"
    records: Counter[str] = Counter()
    own_keys: set[int] = set()  # Hashes take less room than the keys.

    def mark_unfinished(source: str) -> None:
        run.ledger.files.pop(origin, None)
        run.sources.unfinished[origin] = Unfinished(file.name, source, file.trials_only)

    def finished() -> None:
        file.records = dict(records)
        run.ledger.files[origin] = file
        run.sources.unfinished.pop(origin, None)

    for reading in readings(path, on_progress, run.setup.encoding, may_be_empty=bool(file.revision)):
        if isinstance(reading, Rejection):
            run.rejects.add(reading)
            file.rejected += 1
            file.rejections += [reading] if file.rejected <= _REJECTIONS_KEPT else []
            continue
        database = reading.database if isinstance(reading, Found) else PUBMED
        source = file.source or database or file.name
        if not records and isinstance(reading, Found):
            run.then(partial(mark_unfinished, source))
        if file.revision and database == PUBMED:
            run.add(as_copy(reading, source, NUMBERED_FILES, file.revision))
        elif isinstance(reading, Found) and reading.own_id and hash(reading.record.id) not in own_keys:
            own_keys.add(hash(reading.record.id))
            run.add(as_copy(reading, source, origin))  # Without its row, a record that has only moved is unchanged.
        else:
            run.add(as_copy(reading, source, origin, modified, row=records.total() + 1))
        if isinstance(reading, Found):
            records[source] += 1
    run.then(finished)


def readings(
    path: Path, on_progress: Callable[[int], None] | None = None, encoding: str | None = None, *, may_be_empty: bool
) -> Iterator[Reading]:
    """Tells the file's faults from those of the index, which must end the run."""
    try:
        yield from read(path, on_progress, encoding)
    except NoRecordsError as error:
        if not may_be_empty:
            raise UnreadableFileError(str(error)) from error
    except PicodexError as error:
        raise UnreadableFileError(str(error)) from error
