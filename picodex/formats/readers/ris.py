"""RIS in its dialects. A record lies between TY and ER, though either may be missing or out of place.

rispy silently drops a record that is cut off, and the fields that come before a late TY.
"""

import re
from collections.abc import Iterator

from picodex.formats.mapping.tags import RIS
from picodex.formats.readers.detect import is_first_line
from picodex.formats.readers.tagged import Draft
from picodex.formats.source import Source
from picodex.records import Reading

_LINE = re.compile(r"[ \t]{0,4}(?:([A-Z][A-Z0-9])([ \t\xa0]{1,3})|(DOI|PMID|PMC|[A-Z]{3,20}(?=  -)) {0,2})[-–—](.*)")
# EndNote gives a list one tag, and then a line for each item.
_LISTS = frozenset("AU A1 AD KW UR L2 DB SN N1 M2 LA".split())
_TITLES = RIS["title"]
_SUBSTANCE = (*_TITLES, *RIS["authors"], *RIS["abstract"], *RIS["year"], *RIS["journal"], "DO", "AN")


def read(source: Source) -> Iterator[Reading]:
    draft = Draft(_LISTS)
    is_narrow = follows_blank = has_no_ends = has_started = False
    number = 0
    for number, line in enumerate(source.lines(), 1):
        found = _LINE.match(line)
        if found and found[1] == "ER" and not (len(found[2]) == 1 and found[4].strip()):
            if draft.has("TY", *_SUBSTANCE):
                yield draft.finish(source, RIS)
            draft, has_no_ends, has_started = Draft(_LISTS), False, True
            # Files joined with cat, when the first had no final line end.
            line = found[4].strip()
            found = _LINE.match(line)
        may_be_foreign = not found or found[1] == "VN"  # Ovid's own format has tags like these.
        if (
            may_be_foreign
            and (has_no_ends or (has_started and not draft.has("TY", *_SUBSTANCE)))
            and is_first_line(line, in_record=has_no_ends and not follows_blank)
        ):
            if has_no_ends:
                yield draft.finish(source, RIS)
            raise source.changes_format(f"line {number}")
        # In a wrapped abstract, "CT - based" is not a tag, unless this file's tags have a single space too.
        if found and (found[1] in ("TY", None) or len(found[2]) > 1 or is_narrow):
            tag = found[1] or found[3]
            if tag == "TY":
                is_narrow = len(found[2]) == 1
                if draft.has("TY") or (follows_blank and draft.has(*_TITLES)):
                    yield draft.finish(source, RIS)
                    draft, has_no_ends = Draft(_LISTS), True
                elif not draft.has(*_SUBSTANCE):
                    draft = Draft(_LISTS)
            draft.add(tag, found[4], number)
        elif draft.has("TY", *_SUBSTANCE):
            draft.extend(line)
        elif line.strip():
            draft = Draft(_LISTS)
        follows_blank = not found and not line.strip()
    if draft.has("TY", *_SUBSTANCE):
        if not has_no_ends:
            raise source.cut_off(number)
        yield draft.finish(source, RIS)
