"""Text with a tag at the start of each field: MEDLINE, Ovid, EndNote, Web of Science, RefWorks and others."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from picodex.formats.mapping import tags
from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.columns import COLUMNS
from picodex.formats.mapping.table import Table, column_key
from picodex.formats.readers.detect import is_first_line
from picodex.formats.source import MAX_RAW_CHARACTERS, TOO_LARGE, Source
from picodex.records import Found, Reading, Rejection

_COUNTER = re.compile(r"<\d+\.? ?>\s*$|Record #\d+ of \d+\s*$")
_OPENING_TAGS = ("TY", "VN", "RT", "PT", "PMID")  # These can pass for tags of another format.
_RECORDS_FOR_A_HABIT = 5
_LINE_COST = 16  # So that a flood of empty tags reaches the limit too.


class Draft:
    """The lines of the record being read. Those past the limit on size are counted and dropped."""

    def __init__(self, lists: frozenset[str]) -> None:
        self._lists = lists
        self._size = 0
        self._line = 0
        self._tag = ""
        self.fields: dict[str, list[list[str]]] = {}

    def has(self, *wanted: str) -> bool:
        return not self.fields.keys().isdisjoint(wanted)

    def add(self, tag: str, text: str, line: int) -> None:
        self._line = self._line or line
        self._size += len(text) + _LINE_COST
        if self._size <= MAX_RAW_CHARACTERS or not self.fields:
            self._tag = tag
            self.fields.setdefault(tag, []).append([text])

    def extend(self, text: str) -> None:
        """A line without a tag is the next item of a list, or else more of the last value."""
        if self._tag in self._lists:
            self.add(self._tag, text, 0)
        elif self._tag:
            self._size += len(text) + _LINE_COST
            if self._size <= MAX_RAW_CHARACTERS:
                self.fields[self._tag][-1].append(text)

    def finish(self, source: Source, table: Table) -> Found | Rejection:
        place = f"line {self._line}"
        if self._size > MAX_RAW_CHARACTERS:
            return source.rejection(place, TOO_LARGE)
        raw = {tag: [" ".join(lines) for lines in values] for tag, values in self.fields.items()}
        return assemble(source, raw, table, place)


class _Ending:
    """How a file's records end, by which a last one that is cut off shows."""

    def __init__(self, last_tags: tuple[str, ...]) -> None:
        self._last_tags = last_tags
        self._records = self._with_last_tags = 0
        self._in_every_record: list[str] = []

    def learn(self, draft: Draft) -> None:
        self._in_every_record = [tag for tag in draft.fields if not self._records or tag in self._in_every_record]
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
    table: Table
    first_tags: tuple[str, ...] = ()
    last_tags: tuple[str, ...] = ()  # If the records before the last one had any of these, it must too.
    lists: frozenset[str] = frozenset()
    key: Callable[[str], str] = str

    def __call__(self, source: Source) -> Iterator[Reading]:
        draft = Draft(self.lists)
        has_started = follows_blank = False
        ending = _Ending(self.last_tags)
        number = 0
        for number, line in enumerate(source.lines(), 1):
            line = line.replace("\xa0", " ")  # As copied from a web page.
            found = self.line.match(line)
            tag = self.key(found[1]) if found else ""
            begins_again = follows_blank and self._begins_again(draft, tag)
            if found:
                is_stray = line.startswith(_OPENING_TAGS) and tag not in self.first_tags
            else:
                is_stray = follows_blank or not line[:1].isspace()
            in_record = bool(draft.fields) and not follows_blank
            is_foreign = is_stray and (has_started or draft.fields) and is_first_line(line, in_record=in_record)
            if is_foreign or tag in self.first_tags or begins_again or (not found and _COUNTER.match(line)):
                if draft.fields:
                    ending.learn(draft)
                    yield draft.finish(source, self.table)
                draft, has_started = Draft(self.lists), True
            if is_foreign:
                raise source.changes_format(f"line {number}")
            if found and (has_started or not line.startswith(("FN ", "VR "))):
                draft.add(tag, found[2], number)
            elif line.strip() and (line[0].isspace() or not follows_blank or not draft.has(*self.last_tags)):
                draft.extend(line)
            follows_blank = not found and not line.strip()
        if draft.fields:
            if ending.is_missing(draft, source.stops_mid_line):
                raise source.cut_off(number)
            yield draft.finish(source, self.table)

    def _begins_again(self, draft: Draft, tag: str) -> bool:
        """Not every record opens with the usual tag: ERIC's MEDLINE text has no PMID, and opens with OWN."""
        if tag == "OWN" and draft.has("OWN"):
            return True
        titles = self.table["title"]
        return draft.has(*titles) and tag in (next(iter(draft.fields)), titles[0], "OWN")


MEDLINE = Dialect(
    re.compile(r"([A-Z][A-Z0-9]{1,3}) {0,2}[-–—]((?: |\d+ *$|$).*)"),
    tags.MEDLINE,
    ("PMID",),
    last_tags=("SO", "BTI"),
)
OVID = Dialect(
    re.compile(r"([A-Z][A-Z0-9]|[a-z_]{3,30}) {1,2}-(?: |$)(.*)"),
    tags.OVID,
    ("VN",),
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
    ("%0",),
    lists=frozenset({"%K", "%+", "%U", "%Z", "%~"}),
)
WEB_OF_SCIENCE = Dialect(
    re.compile(r"([A-Z][A-Z0-9])(?: |$)(.*)"),
    tags.WEB_OF_SCIENCE,
    ("PT",),
    last_tags=("ER",),
    lists=frozenset({"AU", "AF", "CA", "C1"}),
)
REFWORKS = Dialect(re.compile(r"([A-Z][A-Z0-9]|PMID|PMCID) (.*)"), tags.REFWORKS, ("RT",))
COCHRANE_TEXT = Dialect(re.compile(r"([A-Z]{2,3}): (.*)"), tags.COCHRANE_TEXT)
EU_REGISTER = Dialect(re.compile(r"([A-Z][A-Za-z ]{2,30}):(.*)"), COLUMNS, ("eudractnumber",), key=column_key)
