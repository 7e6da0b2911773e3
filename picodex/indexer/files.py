"""Read files into a run, and keep the ledger that lets the next run pass over them."""

import hashlib
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from stat import S_ISREG

from more_itertools import chunked
from msgspec.structs import replace

from picodex.entries import Copy, Fate
from picodex.errors import PicodexError
from picodex.formats import NoRecordsError, read
from picodex.formats.archives import STDIN, name_of
from picodex.indexer.duplicates.copies import NUMBERED_FILES, PUBMED, as_copy, file_revision
from picodex.indexer.duplicates.rereading import FIRST_READING, Rereading, id_without_pmid
from picodex.indexer.metadata import FileRead, Unfinished, now
from picodex.indexer.run import BATCH, Run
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
    waiting: list[tuple[Path, FileRead, Rereading, os.stat_result | None]] = []
    by_checksum: dict[str, dict[str, FileRead]] = defaultdict(dict)
    for origin, known in run.ledger.files.items():
        by_checksum[known.md5][origin] = known
    for path in paths:
        try:
            status = None if path == STDIN or not S_ISREG((found := path.stat()).st_mode) else found
            file = _unread(run, path, status, source, reread)
        except OSError as error:
            run.summary.failures.append(f"{name_of(path)} cannot be read: {error.strerror}.")
        else:
            if file is None:
                continue
            twins = by_checksum[file.md5] if file.md5 else {}
            if reread and status and not twins and _was_removed(run, path):
                run.summary.skipped_files += 1
                run.setup.on_warning(
                    f"{file.name} was not reread, since it holds records that were removed and none that is new. "
                    "To bring it back, index it without --reread."
                )
            else:
                waiting.append((path, file, _continue_from(run, path, file, twins, reread), status))

    total, before = sum(status.st_size for *_, status in waiting if status), 0
    for path, file, rereading, status in waiting:

        def on_progress(consumed: int, before: int = before, sized: bool = bool(status)) -> None:
            run.share = (before + consumed) / total if sized and total else None

        with run.rereading(rereading):
            try:
                index_file(run, path, file, status.st_mtime_ns if status else time.time_ns(), on_progress)
                run.then(partial(_forget_format_1, run, rereading))
            except UnreadableFileError as error:
                run.summary.failures.append(str(error))
        before += status.st_size if status else 0


def origin_of(path: Path) -> str:
    return hashlib.blake2b(os.fsencode(path if path == STDIN else path.resolve()), digest_size=6).hexdigest()


def new_file(run: Run, name: str, checksum: str, signature: str = "", source: str = "") -> FileRead:
    numbered = NUMBERED.search(name)
    revision = file_revision(int(numbered[1]), int(numbered[2])) if numbered else 0
    filtered = run.setup.trials_only
    return FileRead(
        name, checksum, signature, now(), revision=revision, source=source, trials_only=filtered, sighted=True
    )


def _continue_from(run: Run, path: Path, file: FileRead, twins: dict[str, FileRead], reread: bool) -> Rereading:
    """Give the ledger's new line what still holds of `twins`, the earlier readings of the same bytes."""
    origin = origin_of(path)
    unfinished = run.sources.unfinished.get(origin)
    if origin in twins:
        twins = {name: twin for name, twin in twins.items() if twin.source == twins[origin].source}
    elif file.source and not reread:
        twins = {name: twin for name, twin in twins.items() if twin.source == file.source}
    elif twins and not file.source:
        file.source = max(twin.source for twin in twins.values())
    if not (twins or unfinished):
        is_overwritten = origin in run.ledger.files and not run.ledger.files[origin].sighted
        return Rereading(frozenset({origin})) if is_overwritten else FIRST_READING
    if reread:
        earlier = [known.trials_only for known in (*twins.values(), unfinished) if known]
        file.trials_only |= all(earlier)
        file.depleted = bool(unfinished) or any(twin.depleted for twin in twins.values())
    return Rereading(frozenset({origin, *twins}), keeps_removals=reread)


def _forget_format_1(run: Run, rereading: Rereading) -> None:
    """The new reading has taken over these files' copies, perhaps under another source's name."""
    for origin in rereading.origins:
        if (known := run.ledger.files.get(origin)) and not (known.sighted or known.revision):
            del run.ledger.files[origin]


def _was_removed(run: Run, path: Path) -> bool:
    """Removing a source takes its files off the ledger, so only its records can tell such a file from a new one."""
    if origin_of(path) in run.ledger.files or origin_of(path) in run.sources.unfinished:
        return False
    rows = (r for r in readings(path, None, run.setup.encoding, may_be_empty=True) if not isinstance(r, Rejection))
    any_removed = False
    try:
        for batch in chunked(rows, BATCH):
            names = [{row.record.id, id_without_pmid(row)} for row in batch if isinstance(row, Found)]
            entries = sorted(run.overlay.holding(set[str]().union(*names)), key=lambda entry: not entry.deleted)
            fates = {name: entry.fate for entry in entries for name in (entry.id, *entry.aliases)}
            if len(names) < len(batch) or any(ids.isdisjoint(fates) for ids in names):
                return False
            any_removed |= any(fates.get(name) is Fate.REMOVED for ids in names for name in ids)
    except UnreadableFileError:  # Reading it in earnest reports this.
        return False
    return any_removed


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

    def add(copy: Copy) -> None:
        run.add(replace(copy, screened=True) if file.trials_only and copy.record else copy)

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
        if isinstance(reading, Found):
            run.earlier.note(reading)
        if not records and isinstance(reading, Found):
            run.then(partial(mark_unfinished, source))
        if file.revision and database == PUBMED:
            add(as_copy(reading, source, NUMBERED_FILES, file.revision))
        elif isinstance(reading, Found) and reading.own_id and hash(reading.record.id) not in own_keys:
            own_keys.add(hash(reading.record.id))
            add(as_copy(reading, source, origin))  # Without its row, a record that has only moved is unchanged.
        else:
            add(as_copy(reading, source, origin, modified, row=records.total() + 1))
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
