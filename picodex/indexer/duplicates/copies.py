"""Which copies of a record are kept, and the one record that they make together."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from hashlib import blake2b
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from picodex.entries import Copy, Entry, Sighting, standing
from picodex.records import Deletion, Found, Record

PUBMED = "PubMed"

# Origins that hold one copy of each citation, which its revisions replace. Any other origin is a file.
NUMBERED_FILES = "pubmed-files"
SERVICE = "service"
FEEDS = (NUMBERED_FILES, SERVICE)

_MOST_FROM_A_FILE = 5  # Copies of one citation. More would add nothing to the record, and each slows the next.

_NUMBERS_IN_A_YEAR = 10_000

# Fields that only make sense together come from one copy: the best one that has the first of them.
_TOGETHER = (
    ("abstract", "sections"),
    ("year", "date_text", "published"),
    ("journal", "journal_abbreviation"),
    ("authors", "group_authors"),
)
_UNITED = ("registry_ids", "keywords", "publication_types", "notes", "other_titles")
_ALONE = [name for name in Record.__struct_fields__ if not any(name in group for group in _TOGETHER)]


def file_revision(year: int, number: int) -> int:
    """The revision of `pubmed{year}n{number}.xml.gz`. Each year's numbers start again."""
    return year * _NUMBERS_IN_A_YEAR + number


def baseline_year(revision: int) -> int:
    return revision // _NUMBERS_IN_A_YEAR


def as_copy(reading: Found | Deletion, source: str, origin: str, revision: int = 0, row: int = 0) -> Copy:
    """`row` counts the records of a file from 1. A feed has no rows, and a user's key has one only when repeated."""
    if isinstance(reading, Deletion):
        return Copy(reading.id, source, None, origin, revision, reading.version, withdrawn=True)
    given = (Sighting(origin, revision, row),) if row else ()
    if reading.own_id:  # Whatever gives the key next replaces it, so where it came from does not matter.
        return Copy(reading.record.id, source, reading.record, own_id=True, given=given)
    return Copy(reading.record.id, source, reading.record, origin, revision, reading.version, given=given)


def copies_of(entry: Entry) -> list[Copy]:
    """An entry's copies, each with its record."""
    return [copy if copy.record or copy.withdrawn else replace(copy, record=entry.record) for copy in entry.copies]


def content(copy: Copy) -> Record:
    """A withdrawal has nothing but its id."""
    return copy.record or Record(copy.id)


def in_order(copies: Iterable[Copy]) -> list[Copy]:
    """An order that does not depend on when the copies arrived."""
    copies = list(copies)
    return sorted(copies, key=msgspec.json.encode) if len(copies) > 1 else copies


def accept(copies: Sequence[Copy], new: Copy) -> list[Copy]:
    """The copies of one id after `new` has arrived."""
    if new.own_id:
        return _with_own_key(copies, _screened(copies, new))
    copies = [copy for copy in copies if not _is_read_again(copy, new, copies)]
    if not copies:
        return [new]
    sightings = {(copy.source, seen.origin): seen for copy in copies if not copy.own_id for seen in copy.given}
    for seen in new.given:
        sightings[new.source, seen.origin] = _counted(sightings.get((new.source, seen.origin)), seen)
    kept, served = [], set()
    uncounted = [copy if copy.own_id else replace(copy, given=()) for copy in copies]
    for copy in _kept(uncounted, replace(_screened(copies, new), given=())):
        if not (copy.withdrawn or copy.own_id or copy.source in served):
            served.add(copy.source)
            given = (seen for (source, _), seen in sorted(sightings.items()) if source == copy.source)
            copy = replace(copy, given=tuple(given))
        kept.append(copy)
    return in_order(kept)


def _is_read_again(held: Copy, new: Copy, copies: Sequence[Copy]) -> bool:
    """The same row of the same file gave `held`, under another source's name or to an earlier release's reader."""
    if not new.given or held.origin != new.origin or held.withdrawn:
        return False
    given = (seen for copy in copies if copy.source == held.source for seen in copy.given)
    if seen := next((seen for seen in given if seen.origin == held.origin), None):
        return held.source != new.source and (seen.revision, seen.last_row) == (new.revision, new.given[0].last_row)
    return held.revision == new.revision or held.record == new.record  # Format 1 did not keep rows.


def _counted(earlier: Sighting | None, seen: Sighting) -> Sighting:
    if earlier is None or earlier.revision != seen.revision:
        return seen
    return replace(seen, times=earlier.times + 1) if seen.last_row > earlier.last_row else earlier


def times_given(copies: Iterable[Copy], ignored: Collection[str] = ()) -> Counter[tuple[str, str]]:
    """By id and source: once for each row of a file whose origin is not ignored, and once for all feeds."""
    copies = list(copies)
    times = Counter({(copy.id, copy.source) for copy in copies if copy.origin in FEEDS})
    for copy in copies:
        times[copy.id, copy.source] += sum(seen.times for seen in copy.given if seen.origin not in ignored)
    return Counter({citation: max(1, count) for citation, count in times.items()})


def _screened(copies: Sequence[Copy], new: Copy) -> Copy:
    """What was once indexed without --trials-only is never left out."""
    if new.screened and any(_same_citation(new, copy) and not (copy.screened or copy.withdrawn) for copy in copies):
        return replace(new, screened=False)
    return new


def _with_own_key(copies: Sequence[Copy], new: Copy) -> list[Copy]:
    """The user's key names one record, so what came last replaces it in every source that gave the key."""
    held = next((copy for copy in copies if copy.own_id and copy.source == new.source), None)
    if held and new.given:
        (seen,) = new.given
        new = replace(new, given=(_counted(held.given[0] if held.given else replace(seen, last_row=0), seen),))
    others = (copy for copy in copies if copy is not held)
    return in_order([*(replace(copy, record=new.record) if copy.own_id else copy for copy in others), new])


def _kept(copies: Sequence[Copy], new: Copy) -> list[Copy]:
    rivals = [copy for copy in copies if _same_citation(new, copy) and copy.origin == new.origin]
    if any(_is_later(rival, new) for rival in rivals):
        return list(copies)
    arriving = [new]
    if new.origin not in FEEDS:
        # One export may hold a citation twice, each time with fields that the other lacks.
        alongside = [rival for rival in rivals if rival.revision == new.revision and rival.record != new.record]
        arriving = sorted(in_order([*alongside, new]), key=lambda copy: -_fullness(content(copy)))[:_MOST_FROM_A_FILE]
    kept = [*(copy for copy in copies if copy not in rivals), *arriving]
    return in_order(copy for copy in kept if not any(_makes_needless(other, copy) for other in kept))


def _same_citation(one: Copy, other: Copy) -> bool:
    return (one.source, one.id, one.version, one.own_id) == (other.source, other.id, other.version, other.own_id)


def _revised_after(one: Copy, other: Copy) -> bool:
    return content(one).revised > content(other).revised > ""


def _is_later(held: Copy, new: Copy) -> bool:
    if new.origin != NUMBERED_FILES:
        return _revised_after(held, new)
    if held.revision != new.revision:
        return held.revision > new.revision
    return held.withdrawn or _revised_after(held, new)  # Deletions come last in a file.


def _makes_needless(better: Copy, copy: Copy) -> bool:
    """Without this, a record would gain a copy with each night's export."""
    if better is copy or copy.origin in FEEDS or not _same_citation(better, copy):
        return False
    if better.screened > copy.screened:
        return False
    newer = (better.revision, better.origin) > (copy.revision, copy.origin)
    return _revised_after(better, copy) or (newer and better.record == copy.record)


def merged_record(identifier: str, copies: Sequence[Copy]) -> Record | None:
    """The best copy, with its blanks filled from the others. None if every copy is withdrawn.

    The user's own record is best, then PubMed's, then the fullest.
    """
    live = standing(copies)
    if len(live) <= 1:
        return _named(identifier, content(live[0])) if live else None
    current = [copy for copy in live if not any(_supersedes(other, copy) for other in live)]
    best, *rest = (content(copy) for copy in sorted(current, key=lambda copy: _preference(copy, current)))
    return _named(identifier, _filled(best, rest))


def _named(identifier: str, record: Record) -> Record:
    return record if record.id == identifier else replace(record, id=identifier)


def _supersedes(one: Copy, other: Copy) -> bool:
    """What a source has since taken out of a citation must not come back from its earlier copy."""
    if (one.source, one.id, one.own_id) != (other.source, other.id, other.own_id):
        return False
    return one.version > other.version or (one.version == other.version and _revised_after(one, other))


def _preference(copy: Copy, copies: Sequence[Copy]) -> tuple[bool, bool, bool, bool, int, bytes]:
    record = content(copy)
    outdated = any(
        (content(other).revised, other.revision) > (record.revised, copy.revision)
        for other in copies
        if _same_citation(other, copy)
    )
    edited = any(other.origin == copy.origin and other.revision > copy.revision for other in copies)
    from_pubmed = copy.source == PUBMED
    return not copy.own_id, not from_pubmed, outdated, edited, -_fullness(record), msgspec.json.encode(record)


def _fullness(record: Record) -> int:
    return sum(map(bool, astuple(record)))


def _filled(best: Record, rest: Sequence[Record]) -> Record:
    records = [best, *rest]
    values: dict[str, Any] = {}
    for group in (*_TOGETHER, *((name,) for name in _ALONE)):
        if giver := next((record for record in records if getattr(record, group[0])), None):
            values |= {name: getattr(giver, name) for name in group}
    for name in _UNITED:
        spellings: dict[str, str] = {}
        for record in records:
            for value in getattr(record, name):
                spellings.setdefault(value.casefold(), value)
        values[name] = tuple(spellings.values())

    # Some databases export only the beginning of an abstract.
    longest = max(records, key=lambda record: len(record.abstract))
    abstract = values.get("abstract", "")
    if len(abstract) < 0.8 * len(longest.abstract) and longest.abstract.startswith(abstract.rstrip(".… ")):
        values |= {"abstract": longest.abstract, "sections": longest.sections}
    values["extra"] = {name: value for record in reversed(records) for name, value in record.extra.items()}
    return replace(best, **values)


def detached(copy: Copy) -> Copy:
    """The copy under an id of its own, for when its source gave it another report's."""
    identifier = "ref-" + blake2b(f"{copy.source}\0{copy.id}".encode(), digest_size=8).hexdigest()
    return replace(copy, id=identifier, record=copy.record and replace(copy.record, id=identifier, pmid=""))
