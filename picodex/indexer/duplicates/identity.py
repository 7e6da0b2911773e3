"""An id that comes again with an unrelated title never replaces or hides the record that has it.

Two files may both number their rows from 1, a row's number may be a PMID, and a spreadsheet's PMID may have been
dragged down a column. The first record keeps the id, since people's screening decisions refer to it.
"""

from collections.abc import Mapping
from hashlib import blake2b

from msgspec.structs import replace

from picodex.entries import Copy, standing
from picodex.formats.fields.normalise import finished
from picodex.indexer.duplicates.citations import Citation
from picodex.indexer.duplicates.clustering import CopyGroup
from picodex.indexer.duplicates.compare import compare_details, may_be_retitled, same_title, unrelated
from picodex.indexer.duplicates.copies import FEEDS, PUBMED, content

SUFFIX = "~"
_NUMBERED = range(2, 10)  # After these, a digest of the title serves, so that the work stays linear.


def second_id(identifier: str) -> str:
    return f"{identifier}{SUFFIX}{_NUMBERED[0]}"


def spare_ids(copy: Copy) -> list[str]:
    """The ids that the copy may take in place of its own, in order."""
    digest = blake2b(Citation(content(copy)).title.encode(), digest_size=6).hexdigest()
    return [f"{copy.id}{SUFFIX}{ending}" for ending in (*_NUMBERED, digest)]


def belongs(copy: Copy, group: CopyGroup) -> bool:
    """The copy is of the same report as the group that has its id."""
    earlier = [held for held in group.copies if held.source == copy.source and held.own_id == copy.own_id]
    if copy.record is None or group.record is None:
        return bool(earlier)
    if copy.record.title and any(copy.record.title == content(held).title for held in group.copies):
        return True
    if any(_revises(copy, held) for held in standing(earlier)):
        return True
    new = Citation(copy.record)
    if any(_in_one_file(copy, held) for held in earlier):
        return same_title(new, group.citation) or compare_details(new, group.citation).merges
    # A file that repeats a key may be two files joined, whereas a later file from the same source corrects the earlier.
    is_correction = copy.own_id and bool(earlier) and not copy.given
    return (is_correction and may_be_retitled(new, group.citation)) or not unrelated(new, group.citation)


def displaced(copy: Copy, spare: Mapping[str, bool], groups: list[CopyGroup]) -> Copy:
    """The copy under another id. `spare` tells of each spare id whether it is free; `groups` have the others."""
    if content(copy).pmid and any(_in_one_file(copy, held) for group in groups for held in group.copies):
        record = finished(replace(content(copy), id="", pmid=""))
        return replace(copy, id=record.id, record=record)
    return renamed(copy, next((name for name, is_free in spare.items() if is_free), list(spare)[-1]))


def renamed(copy: Copy, identifier: str) -> Copy:
    if copy.id == identifier:
        return copy
    return replace(copy, id=identifier, record=copy.record and replace(copy.record, id=identifier))


def _revises(copy: Copy, held: Copy) -> bool:
    """A registry or PubMed may change all of a record, and still it is the same record."""
    if copy.own_id:
        return False
    if copy.origin in FEEDS or held.origin in FEEDS or copy.id in content(copy).registry_ids:
        return True
    dated_alike = (copy.version, content(copy).revised) == (held.version, content(held).revised)
    return copy.source == PUBMED and not (_in_one_file(copy, held) and dated_alike)


def _in_one_file(copy: Copy, held: Copy) -> bool:
    return not copy.own_id and copy.origin not in FEEDS and (copy.origin, copy.revision) == (held.origin, held.revision)
