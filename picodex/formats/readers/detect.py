"""Which reader a text needs, told from its beginning and never from its name."""

import re
from collections.abc import Callable, Iterator
from importlib import import_module

from picodex.errors import PicodexError
from picodex.formats.decoding import DecodingError
from picodex.formats.input_file import InputFile
from picodex.formats.readers.headers import is_header_line, layout_of
from picodex.records import Reading

Reader = Callable[[InputFile], Iterator[Reading]]

_HEAD = 1 << 18

_XML_ROOT = re.compile(r"\s*+(?:(?><\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?])?\s*>)\s*+)*+<([\w:.-]+)", re.S)
_XML_READERS = {
    "pubmed_xml": "PubmedArticleSet PubmedArticle PubmedBookArticleSet PubmedBookArticle MedlineCitationSet",
    "jats": "article pmc-articleset OAI-PMH",
    "endnote_xml": "xml records",
    "ictrp_xml": "Trials_downloaded_from_ICTRP Trials_central",
    "ctgov_xml": "clinical_study",
}
_READER_OF_ROOT = {root: module for module, roots in _XML_READERS.items() for root in roots.split()}
_JSON = re.compile(r'\s*(?:\[\s*[{\]]|\{\s*["}])')

# An abstract can hold a line that looks like another format's, so the mark that comes first decides.
_MARKS = {
    "medline": r"PMID ?-(?:\s|\d)|OWN - ",
    "ris": r"[ \t]{0,4}(?:TY|ER)[ \t]{1,3}-(?:\s|$)",
    "ovid": r"(?:VN|UI) {1,2}- |<\d+\.? ?>\s+[A-Z]{2} {1,2}- ",
    "ovid_labelled": r"<\d+\.? ?>\s+[A-Z][A-Za-z ]{2,40}\n {2}",
    "cochrane_text": r"Record #\d+ of \d+\s+ID: ",
    "eu_register": r"EudraCT Number: +\d",
    "endnote_tagged": r"%0 \w|%[AT] \S",
    "web_of_science": r"FN (?:Clarivate|Thomson|ISI)|PT [JBSPC]$",
    "refworks": r"RT [A-Z][a-z]+(?:(?:,? |/ ?)[A-Z][A-Za-z]+){0,3} ?$",
    "cnki": r"\{Reference Type\}: |(?:SrcDatabase-来源库|Title-题名):",
    "bibtex": r" {0,4}@[A-Za-z]{2,30} ?[{(]",
    "json_lines": r'\{ ?".*\} *$',
}
_FIRST_MARK = re.compile("|".join(f"^(?P<{name}>{mark})" for name, mark in _MARKS.items()), re.M)
# What else shows, on one line in the middle of a file, that another has been joined on.
_JOINED_MARK = re.compile(rf'ID: CN-\d|<(?:\?xml |(?:{"|".join(_READER_OF_ROOT)})[\s>])|\[? ?\{{ ?"|\[? ?[\[{{]$')


def open_input(name: str, chunks: Iterator[str]) -> InputFile:
    """Look far enough ahead to tell the format. A fault met on the way waits until the text before it has been read."""
    head, fault = "", None
    try:
        while len(head) < _HEAD and (chunk := next(chunks, None)) is not None:
            head += chunk
    except PicodexError as error:
        if not (recognise(head) or isinstance(error, DecodingError)):  # The latter may be a PDF or a picture.
            raise
        fault = error

    def whole_text() -> Iterator[str]:
        yield head
        if fault:
            raise fault
        yield from chunks

    return InputFile(name, head, whole_text(), fault)


def xml_root(head: str) -> str:
    found = _XML_ROOT.match(head)
    return found[1] if found else ""


def xml_reader(head: str) -> str | None:
    return _READER_OF_ROOT.get(xml_root(head))


def recognise(head: str) -> Reader | None:
    """The reader for a text that begins with `head`."""
    if module := xml_reader(head):
        return _load(module)
    if _JSON.match(head):
        return _load("json_files")
    mark = _FIRST_MARK.search(head.replace("\xa0", " "))
    name = mark.lastgroup if mark else None
    before = head[: mark.start()] if mark else head
    if layout := before.strip() and layout_of(before):
        # A search is often printed above the records, and the fields that it names read like a header.
        may_be_search = name in ("ris", "ovid", "ovid_labelled") and before.count('"') % 2 == 0
        has_rows = any(map(str.strip, before.split("\n")[layout[1].position + 1 :]))
        if (layout[1].is_unmistakable and has_rows) or not may_be_search:
            return _load("delimited")
    if name == "json_lines":
        return _load("json_files", "read_lines")
    if name in ("ris", "bibtex"):
        return _load(name)
    return _load("tagged", name.upper()) if name else None


def has_first_mark(line: str) -> bool:
    return bool(_FIRST_MARK.match(line) or _JOINED_MARK.match(line))


def is_first_line(line: str, *, in_record: bool = False) -> bool:
    """Whether some format's records begin so. In files joined with cat, they must not pass for stray text.

    Within a record, "Title" alone is a label in its abstract.
    """
    return has_first_mark(line) or is_header_line(line, 1 + in_record)


def _load(module: str, function: str = "read") -> Reader:
    reader: Reader = getattr(import_module(f"{__package__}.{module}"), function)
    return reader
