"""All of PubMed: the year's baseline, then the update files, in the order of their numbers."""

import re
from collections.abc import Sequence
from pathlib import Path

from picodex.engine.fields import Key
from picodex.engine.plan import Terms, all_of
from picodex.entries import Copy
from picodex.http import PassingError, Service, ServiceError
from picodex.indexer.duplicates.copies import NUMBERED_FILES, PUBMED, baseline_year, file_revision
from picodex.indexer.duplicates.entries import baseline_flag
from picodex.indexer.files import index_file, is_whole, md5, new_file
from picodex.indexer.metadata import Feed, now
from picodex.indexer.run import Run

BASE_URL = "https://ftp.ncbi.nlm.nih.gov/pubmed"
INTERVAL = 1 / 3

_LISTED = re.compile(rb"pubmed(\d\d)n(\d{4})\.xml\.gz(?!\.md5)")
_EMPTY_FOLDER = re.compile(rb"\A\s*\Z|Index of /|Directory listing for /|README")
_CHECKSUM = re.compile(rb"\b[0-9a-f]{32}\b")


def sync_files(run: Run, service: Service, most_files: int | None = None, *, reread: bool = False) -> None:
    if run.sources.feed is None:  # Remembered first, so that the next run takes this one up if it fails.
        run.sources.feed = Feed(year=0, baseline_files=0)
        run.commit()
    baseline, updates = (service.get(f"{folder}/", _listed) for folder in ("baseline", "updatefiles"))
    year = max((year for year, _ in baseline), default=None)
    if year is None:
        raise ServiceError(f"{service.address('baseline/')} lists no PubMed files; check the base URL, or try later.")
    folders = {number: "updatefiles" for listed, number in updates if listed == year}
    # A baseline is put up file by file. Only the first update file shows where it ends.
    is_closed = bool(folders)
    last = max(number for listed, number in baseline if listed == year)
    feed = _feed(run, service, year, max(last, min(folders, default=0) - 1), reread)
    folders |= {number: "baseline" for listed, number in baseline if listed == year}
    feed.listed = max(feed.listed, feed.applied, *folders)

    if feed.listed > max(folders):
        raise ServiceError(
            f"{service.address('')} lists files up to number {max(folders)}, though number {feed.listed} exists; "
            "check the base URL, or try later."
        )
    wanted = range(feed.applied + 1, max(folders) + 1)[:most_files]
    for done, number in enumerate(wanted):
        name = f"pubmed{year:02}n{number:04}.xml.gz"
        if number not in folders:
            raise ServiceError(
                f"{service.address('')} lacks {name}, so the files after it were not applied; try later."
            )
        _apply(run, service, folders[number], name, done, len(wanted))
        feed.applied = number
        run.commit()
    if feed.applied >= feed.baseline_files:
        _clear_earlier_years(run, year, is_closed)
    feed.checked_at = now()


def _listed(page: bytes) -> set[tuple[int, int]]:
    files = {(int(year), int(number)) for year, number in _LISTED.findall(page)}
    if not files and not _EMPTY_FOLDER.search(page):
        raise PassingError("the answer is not a list of files")
    return files


def _feed(run: Run, service: Service, year: int, baseline_files: int, reread: bool) -> Feed:
    feed = run.sources.feed
    if feed and feed.year > year:
        raise ServiceError(f"{service.address('')} still has the {2000 + year} baseline, and the index a later one.")
    if feed and 0 < feed.year < year:
        run.setup.on_warning(
            f"PubMed has a new baseline for {2000 + year}, which is applied now. MeSH changes with it: "
            "run `picodex vocabulary update`, then `picodex index --refresh --vocabulary FOLDER`."
        )
    if reread:
        _forget_files(run, before=year + 1)
    if feed is None or feed.year < year or reread:
        feed = run.sources.feed = Feed(year, baseline_files)
    feed.baseline_files = max(feed.baseline_files, baseline_files)  # A listing may be cut short.
    return feed


def _forget_files(run: Run, before: int) -> None:
    for origin, file in list(run.ledger.files.items()):
        if file.revision and not file.source and baseline_year(file.revision) < before:
            del run.ledger.files[origin]


def _apply(run: Run, service: Service, folder: str, name: str, done: int, total: int) -> None:
    file = new_file(run, name, service.get(f"{folder}/{name}.md5", _checksum))
    if any(
        (known.md5, known.revision) == (file.md5, file.revision) and is_whole(run, known)
        for known in run.ledger.files.values()
    ):
        return
    run.show(f"Downloading {name}", done / total)
    path = _download(service, f"{folder}/{name}", run.engine.cache / "downloads" / name, file.md5)
    size = path.stat().st_size

    def on_progress(consumed: int) -> None:
        run.share = (done + consumed / size) / total

    index_file(run, path, file, 0, on_progress)
    run.flush()
    path.unlink()


def _checksum(text: bytes) -> str:
    if not (found := _CHECKSUM.search(text.lower())):
        raise PassingError("it holds no checksum")
    return found[0].decode()


def _download(service: Service, address: str, path: Path, checksum: str) -> Path:
    def attempt() -> Path:
        service.append(address, path)
        if not path.exists() or md5(path) != checksum:
            path.unlink(missing_ok=True)
            raise PassingError("its checksum is wrong")
        return path

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return service.retrying(address, attempt)
    except OSError as error:
        raise ServiceError(f"{path.name} cannot be saved in {path.parent}: {error.strerror}.") from error


def _clear_earlier_years(run: Run, year: int, is_closed: bool) -> None:
    """A baseline replaces all earlier data, so a citation that it lacks has been deleted."""
    flags = tuple(baseline_flag(earlier) for earlier in range(year))
    left_over = list(run.overlay.snapshot.ids(all_of(Terms(Key.FLAG, flags), Terms(Key.SOURCE, (PUBMED,)))))
    if is_closed:
        _forget_files(run, before=year)
    if left_over and not is_closed:
        run.setup.on_warning(
            f"Records that the new baseline lacks so far ({len(left_over):,}) stay until its first update file is out."
        )
    elif left_over:

        def withdraw(copies: Sequence[Copy]) -> list[Copy]:
            return [
                Copy(copy.id, PUBMED, None, NUMBERED_FILES, file_revision(year, 0), copy.version, withdrawn=True)
                if (copy.source, copy.origin) == (PUBMED, NUMBERED_FILES) and baseline_year(copy.revision) < year
                else copy
                for copy in copies
            ]

        run.rework(left_over, withdraw)
