"""RIS in its dialects. A record lies between TY and ER, though either may be missing or out of place.

rispy silently drops a record that is cut off, and the fields that come before a late TY.
"""

import re
from collections.abc import Iterator

from picodex.formats.input_file import InputFile
from picodex.formats.mapping.tags import RIS
from picodex.formats.readers.detect import is_first_line
from picodex.formats.readers.drafts import Draft
from picodex.formats.readers.stray_lines import PASTED_ROW, is_pasted_row
from picodex.records import Reading

_LINE = re.compile(
    r"[ \t]{0,4}(?:(?P<tag>[A-Z][A-Z0-9])(?P<gap>[ \t\xa0]{1,3})|(?P<long_tag>DOI|PMID|PMC|[A-Z]{3,20}(?=  -)) {0,2})"
    r"[-–—](?P<text>.*)"
)
# A wrapped abstract can have a line "ER - positive". After a real end, another file may follow on the same line.
_END = re.compile(r"[ \t]{0,4}ER(?:[ \t\xa0]{2,3}[-–—]|[ \t\xa0][-–—](?=\s*$))\s*")
# EndNote gives a list one tag, and then a line for each item.
_LISTS = frozenset("AU A1 A2 AD KW UR L2 DB SN N1 M2 LA".split())
_TITLES = RIS["title"]
_SUBSTANCE = (*_TITLES, *RIS["authors"], *RIS["abstract"], *RIS["year"], *RIS["journal"], "DO", "AN")


def read(file: InputFile) -> Iterator[Reading]:
    return _Reader(file).read()


class _Reader:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._draft = Draft(RIS, _LISTS)
        self._has_narrow_tags = False  # "TY - JOUR", with one space.
        self._has_met_end = False
        self._omits_ends = False  # The last record ended without ER.
        self._follows_blank = False

    def read(self) -> Iterator[Reading]:
        number = 0
        for number, line in enumerate(self._file.lines(), 1):
            if end := _END.match(line):
                yield from self._finish()
                self._has_met_end, self._omits_ends = True, False
                line = line[end.end() :]
            found = _LINE.match(line)
            if (not found or found["tag"] == "VN") and self._begins_another_format(line):  # VN is Ovid's.
                yield from self._finish()
                raise self._file.changes_format(f"line {number}")
            if found and self._is_tag(found):
                if found["tag"] == "TY":
                    self._has_narrow_tags = len(found["gap"]) == 1
                    yield from self._begin()
                self._draft.add(found["tag"] or found["long_tag"], found["text"], number)
            elif line.strip():
                yield from self._untagged(line, number)
            self._follows_blank = not line.strip()
        if self._is_in_record and not self._omits_ends:
            raise self._file.cut_off(number)
        yield from self._finish()

    @property
    def _is_in_record(self) -> bool:
        return self._draft.has("TY", *_SUBSTANCE)

    def _is_tag(self, found: re.Match[str]) -> bool:
        """In a wrapped abstract, "CT - based" is not a tag, unless this file's tags have a single space too."""
        return found["tag"] in ("TY", None) or len(found["gap"]) > 1 or self._has_narrow_tags

    def _begins_another_format(self, line: str) -> bool:
        if self._omits_ends:
            return is_first_line(line, in_record=not self._follows_blank)
        return self._has_met_end and not self._is_in_record and is_first_line(line)

    def _begin(self) -> Iterator[Reading]:
        """TY begins a record, unless it comes late in one. Of two TY lines in a row, the second counts."""
        if not self._draft.has(*_SUBSTANCE):
            self._draft = Draft(RIS, _LISTS)
        elif self._draft.has("TY") or (self._follows_blank and self._draft.has(*_TITLES)):
            yield from self._finish()
            self._omits_ends = True

    def _untagged(self, line: str, number: int) -> Iterator[Reading]:
        """More of the last value or, between records, text that belongs to none."""
        may_follow_records = self._omits_ends or (self._has_met_end and not self._is_in_record)
        if may_follow_records and is_pasted_row(line, may_be_prose=self._draft.is_in_prose):
            yield self._file.rejection(f"line {number}", PASTED_ROW, line)
        elif self._is_in_record:
            self._draft.extend(line)
        else:
            self._draft = Draft(RIS, _LISTS)

    def _finish(self) -> Iterator[Reading]:
        if self._is_in_record:
            yield self._draft.finish(self._file)
        self._draft = Draft(RIS, _LISTS)
