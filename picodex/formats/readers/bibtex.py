"""BibTeX and BibLaTeX, as databases write them: with repeated fields, spaces in names and keys, and bare % signs.

A field named "funding_text 1", as Scopus writes, costs bibtexparser 2.1 the entry and pybtex 0.26 the file.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from picodex.authors import looks_like_group
from picodex.formats.fields.notation import author_name
from picodex.formats.input_file import MAX_RAW_CHARACTERS, TOO_LARGE, BadRecordError, InputFile
from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.columns import BIBTEX
from picodex.formats.mapping.field_map import column_key
from picodex.formats.mapping.values import plain
from picodex.formats.readers.detect import is_first_line
from picodex.formats.readers.stray_lines import PASTED_ROW, is_pasted_row
from picodex.records import Found, Reading, Record

_ENTRY = re.compile(r"[\s,]*@([A-Za-z]{2,30})\s*[{(]")
_KEY = re.compile(r"[^,=]*+(?:,|(?=[})]\s*$))|")
_FIELD = re.compile(r"(?:[\s,]|%.*)*+(?:([^=,{}()\"]++)=|[})])")
_PIECE = re.compile(r'\s*+(?:([{"])|([^\s,#{}()"]*+))')
_JOIN = re.compile(r"\s*+#")
_BRACE = re.compile(r'\\.|[{}"]')
_AND = re.compile(r"\sand\s")
_BRACE_OR_AND = re.compile(rf"\\.|[{{}}]|({_AND.pattern})")
_COMMAND = re.compile(r"""\\(?:[`'^"~=.]|[Hbcdkruv](?=[ {])) ?(?:\{\\?[A-Za-z]}|\\?[A-Za-z])|\\[A-Za-z]{1,30}|\\.""")
_MATH = re.compile(r"(?<!\\)\$([\\^_<>][^$]{0,60}|[<>])\$")
_MAX_STRING = 1000  # Strings that double each other would grow without bound.
_VERBATIM = ("url", "doi")


def read(file: InputFile) -> Iterator[Reading]:
    strings: dict[str, str] = {}
    for line, text, is_last in _entries(file):
        end = 0
        while opening := _ENTRY.match(text, end):
            kind = opening[1].lower()
            if kind in ("comment", "preamble"):
                break
            try:
                if len(text) > MAX_RAW_CHARACTERS:
                    raise BadRecordError(TOO_LARGE)
                fields, end = _fields(text, opening.end(), strings)
            except BadRecordError as error:
                if is_last and len(text) <= MAX_RAW_CHARACTERS and not text.rstrip().endswith("\n}"):
                    raise file.cut_off(line) from error
                yield file.rejection(f"line {line}", error, text)
                break
            if kind == "string":
                strings.update((name, value) for name, value in fields if len(value) <= _MAX_STRING)
            else:
                found = assemble(file, _raw(kind, fields), BIBTEX, f"line {line}")
                yield replace(found, record=_with_groups(found.record, fields)) if isinstance(found, Found) else found
        else:
            for number, stray in enumerate(text[end:].split("\n"), line + text.count("\n", 0, end)):
                if end and is_first_line(stray):
                    raise file.changes_format(f"line {number}")
                if end and not stray.startswith("%") and is_pasted_row(stray, may_be_prose=False):
                    yield file.rejection(f"line {number}", PASTED_ROW, stray)


def _entries(file: InputFile) -> Iterator[tuple[int, str, bool]]:
    """The text from each line that starts an entry, so that an unclosed brace spoils only its own."""
    lines: list[str] = []
    start = size = 0
    for number, line in enumerate(file.lines(), 1):
        # IEEE closes one entry and opens the next on one line.
        before, seam, after = line.partition("}@")
        if seam and _ENTRY.match("@" + after) and not _ENTRY.match(before):
            lines.append(before + "}")
            line = "@" + after
        if _ENTRY.match(line):
            yield start, "\n".join(lines).strip(), False
            lines, start, size = [], number, 0
        if size <= MAX_RAW_CHARACTERS:
            lines.append(line)
            size += len(line) + 1
    yield start, "\n".join(lines).strip(), True


def _fields(text: str, position: int, strings: dict[str, str]) -> tuple[list[tuple[str, str]], int]:
    fields: list[tuple[str, str]] = []
    if key := _KEY.match(text, position):
        position = key.end()
    while field := _FIELD.match(text, position):
        if not field[1]:
            return fields, field.end()
        value, position = _value(text, field.end(), strings)
        fields.append((column_key(field[1].strip()), value))
    raise BadRecordError("the entry's braces or commas are out of place")


def _value(text: str, position: int, strings: dict[str, str]) -> tuple[str, int]:
    value = ""
    while piece := _PIECE.match(text, position):
        if piece[1]:
            position = _closing(text, piece.end(), "}" if piece[1] == "{" else '"')
            value += text[piece.end() : position - 1]
        else:
            position = piece.end()
            value += strings.get(column_key(piece[2]), piece[2])
        if len(value) > MAX_RAW_CHARACTERS:
            raise BadRecordError(TOO_LARGE)
        if not (joined := _JOIN.match(text, position)):
            break
        position = joined.end()
    return value, position


def _closing(text: str, position: int, closer: str) -> int:
    depth = 0
    for mark in _BRACE.finditer(text, position):
        if depth == 0 and mark[0] == closer:
            return mark.end()
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
    raise BadRecordError("a brace or quotation mark in the entry is never closed")


def _raw(kind: str, fields: list[tuple[str, str]]) -> dict[str, list[str]]:
    raw = {"entrytype": [kind]}
    for name, value in fields:
        if name in _VERBATIM:
            texts = [re.sub(r"[\\{}]", "", value.removeprefix("\\url"))]
        elif name in ("author", "editor"):
            texts = [_plain_text(author) for author in _AND.split(value) if author.strip() != "others"]
        elif name.startswith("keyword") and ";" not in value:
            texts = _plain_text(value).split(",")
        else:
            texts = [_plain_text(value)]
        raw.setdefault(name, []).extend(texts)
    return raw


def _with_groups(record: Record, fields: list[tuple[str, str]]) -> Record:
    """Braces keep a name whole. This follows `assemble`, since the digest ids in indexes rest on the parted names."""
    authors, editors = (
        [name for key, value in fields if key == role for name in _names(value)] for role in ("author", "editor")
    )
    if any(map(_has_kept_words, authors)):
        record = replace(record, authors=_shown(authors), group_authors=_shown(filter(_is_group, authors)))
    if record.editors and any(map(_has_kept_words, editors)):
        record = replace(record, editors=_shown(editors))
    return record


def _names(value: str) -> list[str]:
    """A field's names, still in LaTeX, parted at each "and" that is outside braces."""
    # Web of Science puts a second pair of braces around a whole list of persons.
    if _is_braced(value.strip()) and all(map(_is_person, persons := _AND.split(value.strip()[1:-1]))):
        return persons
    names: list[str] = []
    start = depth = 0
    for mark in _BRACE_OR_AND.finditer(value):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if mark[1] and depth == 0:
            names.append(value[start : mark.start()].strip())
            start = mark.end()
    return [name for name in (*names, value[start:].strip()) if name != "others"]


def _is_braced(name: str) -> bool:
    try:
        return name.startswith("{") and _closing(name, 1, "}") == len(name)
    except BadRecordError:
        return False


def _is_person(name: str) -> bool:
    return name.count(",") == 1 and not looks_like_group(name.strip("{}"))


def _is_group(name: str) -> bool:
    return _is_braced(name) and not _is_person(name)


def _has_kept_words(name: str) -> bool:
    return _is_group(name) or bool(_AND.search(name))


def _shown(names: Iterable[str]) -> tuple[str, ...]:
    texts = ((plain(_plain_text(name)), _is_group(name)) for name in names)
    return tuple(text if is_group else author_name(text) for text, is_group in texts if text)


def _plain_text(latex: str) -> str:
    text = _MATH.sub(lambda math: re.sub(r"[\^_]", "", math[1]), latex)
    text = _COMMAND.sub(lambda command: _character(command[0]), text)
    return text.replace("{", "").replace("}", "").replace("``", '"').replace("''", '"')


@lru_cache(maxsize=4096)
def _character(command: str) -> str:
    """Commands go to the library one at a time, because a whole abstract is seldom valid LaTeX."""
    from pylatexenc.latex2text import LatexNodes2Text

    try:
        return unicodedata.normalize("NFC", LatexNodes2Text().latex_to_text(command + "{}{}"))
    except (LookupError, TypeError, AttributeError, ValueError):
        return ""
