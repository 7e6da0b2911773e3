"""Text with a tag at the start of each field: MEDLINE, Ovid, EndNote, Web of Science, RefWorks and others."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from picodex.formats.input_file import InputFile
from picodex.formats.mapping import tags
from picodex.formats.mapping.columns import COLUMNS
from picodex.formats.mapping.field_map import FieldMap, column_key
from picodex.formats.readers.detect import is_first_line
from picodex.formats.readers.drafts import Draft
from picodex.formats.readers.stray_lines import PASTED_ROW, is_pasted_row
from picodex.records import Reading

_COUNTER = re.compile(r"<\d+\.? ?>\s*$|Record #\d+ of \d+\s*$")
_OPENING_TAGS = ("TY", "VN", "RT", "PT", "PMID")  # These can pass for tags of another format.
_FILE_HEADER = ("FN ", "VR ")  # Web of Science's.
_RECORDS_FOR_A_HABIT = 5


class _Ending:
    """How a file's records end, by which a last one that is cut off shows."""

    def __init__(self, last_tags: tuple[str, ...]) -> None:
        self._last_tags = last_tags
        self._records = self._with_last_tags = 0
        self._in_every_record: list[str] = []

    def learn(self, draft: Draft) -> None:
        self._in_every_record = [tag for tag in draft.tags if not self._records or tag in self._in_every_record]
        self._records += 1
        self._with_last_tags += draft.has(*self._last_tags)

    def is_missing(self, draft: Draft, stops_mid_line: bool) -> bool:
        if 0 < self._records == self._with_last_tags:
            return not draft.has(*self._last_tags)
        # An editor can drop the last line end, and a record can lack a field, but seldom both at once.
        closing = self._in_every_record[-1:] if self._records >= _RECORDS_FOR_A_HABIT else []
        return stops_mid_line and bool(closing) and not draft.has(*closing)


@dataclass(frozen=True)
class Dialect:
    """How one format is laid out. Calling it reads a source."""

    line: re.Pattern[str]  # A tag and its value.
    field_map: FieldMap
    first_tag: str = ""
    last_tags: tuple[str, ...] = ()  # If the records before the last one had any of these, it must too.
    lists: frozenset[str] = frozenset()
    key: Callable[[str], str] = str
    has_free_order: bool = False  # `first_tag` may come later in a record, or not at all.
    careless_tag: re.Pattern[str] | None = None

    def __call__(self, file: InputFile) -> Iterator[Reading]:
        return _Reader(self, file).read()


class _Reader:
    def __init__(self, dialect: Dialect, file: InputFile) -> None:
        self._dialect, self._file = dialect, file
        self._title_tags = dialect.field_map["title"]
        self._draft = Draft(dialect.field_map, dialect.lists)
        self._ending = _Ending(dialect.last_tags)
        self._has_started = False
        self._follows_blank = False
        self._is_single_spaced = False  # Some files have a blank line after every line.
        self._seam = 0  # The draft's length at the last place where another record may have begun.

    def read(self) -> Iterator[Reading]:
        number = 0
        for number, line in enumerate(self._file.lines(), 1):
            line = line.replace("\xa0", " ")  # As copied from a web page.
            found = self._dialect.line.match(line)
            tag = self._dialect.key(found[1]) if found else ""
            if self._begins_another_format(line, tag):
                yield from self._finish()
                raise self._file.changes_format(f"line {number}")
            if found:
                if self._begins_record(tag):
                    yield from self._finish(self._seam)
                if self._has_started or not line.startswith(_FILE_HEADER):
                    self._draft.add(tag, found[2], number)
            elif _COUNTER.match(line):
                yield from self._finish()
            elif line.strip():
                yield from self._untagged(line, number)
            self._follows_blank = not line.strip()
        if self._draft and self._ending.is_missing(self._draft, self._file.stops_mid_line):
            raise self._file.cut_off(number)
        yield from self._finish()

    def _begins_another_format(self, line: str, tag: str) -> bool:
        if tag:
            is_stray = line.startswith(_OPENING_TAGS) and tag != self._dialect.first_tag
        else:
            is_stray = self._follows_blank or not line[:1].isspace()
        if not (is_stray and (self._has_started or self._draft)):
            return False
        return is_first_line(line, in_record=bool(self._draft) and not self._follows_blank)

    def _begins_record(self, tag: str) -> bool:
        draft, dialect = self._draft, self._dialect
        if dialect.has_free_order:
            return self._repeats_type_or_title(tag)
        self._is_single_spaced |= bool(draft) and not self._follows_blank
        if tag == dialect.first_tag:
            comes_late = draft.has(*self._title_tags) and not draft.has(tag, *dialect.last_tags)
            return self._follows_blank or not comes_late
        if not self._follows_blank:
            return False
        # Not every record opens with the usual tag: ERIC's MEDLINE text has no PMID, and opens with OWN.
        if tag == "OWN" and draft.has("OWN"):
            return True
        if not draft.has(*self._title_tags):
            return False
        is_disordered = (
            self._is_single_spaced and draft.has(dialect.first_tag) and draft.opening_tag != dialect.first_tag
        )
        return is_disordered or tag in (draft.opening_tag, self._title_tags[0], "OWN")

    def _repeats_type_or_title(self, tag: str) -> bool:
        """A record has one of each. By the time that a second shows, the next record may have begun at a seam."""
        draft, type_tag = self._draft, self._dialect.first_tag
        if not draft:
            return False
        self._is_single_spaced |= not self._follows_blank
        title_tag = self._title_tags[0]
        if self._follows_blank and self._is_single_spaced and draft.has(title_tag):
            is_next_paragraph = tag == draft.last_tag and tag not in (type_tag, title_tag)
            self._seam = (is_next_paragraph and self._seam) or len(draft)
        elif tag == draft.opening_tag != draft.last_tag:
            self._seam = self._seam or len(draft)
        if tag == title_tag:
            return draft.has(tag) and (bool(self._seam) or self._follows_blank)
        return tag == type_tag and draft.has(tag)

    def _untagged(self, line: str, number: int) -> Iterator[Reading]:
        """More of the last value or, after a record's last field, text that belongs to none."""
        draft = self._draft
        if line[0].isspace():
            draft.extend(line)
        elif (self._has_started or draft) and is_pasted_row(line, may_be_prose=draft.is_in_prose):
            yield self._file.rejection(f"line {number}", PASTED_ROW, line)
        elif not (self._follows_blank and draft.has(*self._dialect.last_tags)):
            draft.extend(line)

    def _finish(self, seam: int = 0) -> Iterator[Reading]:
        """What lies past `seam` begins the next record."""
        finished, self._draft = self._draft, self._draft.split(seam or len(self._draft))
        self._has_started, self._seam = True, 0
        if finished:
            self._ending.learn(finished)
            yield finished.finish(self._file, self._dialect.careless_tag)


MEDLINE = Dialect(
    re.compile(r"([A-Z][A-Z0-9]{1,3}) {0,2}[-–—]((?: |\d+ *$|$).*)"),
    tags.MEDLINE,
    "PMID",
    last_tags=("SO", "BTI"),
)
OVID = Dialect(
    re.compile(r"([A-Z][A-Z0-9]|[a-z_]{3,30}) {1,2}-(?: |$)(.*)"),
    tags.OVID,
    "VN",
    lists=frozenset({"MH", "SH", "KW", "KF", "PT", "AU", "FA"}),
)
OVID_LABELLED = Dialect(
    re.compile(r"([A-Z][\w /()&-]{1,50}?)(?:: +(?=http)|\s*$)(.*)"),
    COLUMNS,
    lists=frozenset({"meshsubjectheadings", "subjectheadings", "keywordheading", "publicationtype", "authorsfullname"}),
    key=column_key,
)
ENDNOTE_TAGGED = Dialect(
    re.compile(r"(%\S)(?: |$)(.*)"),
    tags.ENDNOTE_TAGGED,
    "%0",
    lists=frozenset({"%K", "%+", "%U", "%Z", "%~"}),
    has_free_order=True,
)
WEB_OF_SCIENCE = Dialect(
    re.compile(r"([A-Z][A-Z0-9])(?: |$)(.*)"),
    tags.WEB_OF_SCIENCE,
    "PT",
    last_tags=("ER",),
    lists=frozenset({"AU", "AF", "CA", "C1", "BE"}),
)
REFWORKS = Dialect(
    re.compile(r"([A-Z][A-Z0-9]|PMID|PMCID) (.*)"),
    tags.REFWORKS,
    "RT",
    has_free_order=True,
    # CNKI writes some tags in lower case, and some with no space after them.
    careless_tag=re.compile(r"((?:vo|op|sp|yr)(?= \w?\d\S*\s*$)|URL|(?:A1|T1|K1|AB|AD|JF)(?=[^\x00-\x7f])) ?(.*)"),
)
# CNKI's NoteExpress and custom exports: "{Title}: ..." and "Title-题名: ...".
CNKI = Dialect(re.compile(r"(\{[A-Z][\w /]{1,40}\}|[A-Z][A-Za-z]{1,20}-\w{1,9}):(.*)"), COLUMNS, key=column_key)
COCHRANE_TEXT = Dialect(re.compile(r"([A-Z]{2,3}): (.*)"), tags.COCHRANE_TEXT)
EU_REGISTER = Dialect(re.compile(r"([A-Z][A-Za-z ]{2,30}):(.*)"), COLUMNS, "eudractnumber", key=column_key)
