"""BibTeX and BibLaTeX, as databases write them: with repeated fields, spaces in names and keys, and bare % signs.

A field named "funding_text 1", as Scopus writes, costs bibtexparser 2.1 the entry and pybtex 0.26 the file.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from picodex.formats.input_file import MAX_RAW_CHARACTERS, TOO_LARGE, BadRecordError, InputFile
from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.columns import BIBTEX
from picodex.formats.mapping.field_map import column_key
from picodex.formats.readers.detect import is_first_line
from picodex.formats.readers.stray_lines import PASTED_ROW, is_pasted_row
from picodex.records import Reading

_ENTRY = re.compile(r"[\s,]*@([A-Za-z]{2,30})\s*[{(]")
_KEY = re.compile(r"[^,=]*+(?:,|(?=[})]\s*$))|")
_FIELD = re.compile(r"(?:[\s,]|%.*)*+(?:([^=,{}()\"]++)=|[})])")
_PIECE = re.compile(r'\s*+(?:([{"])|([^\s,#{}()"]*+))')
_JOIN = re.compile(r"\s*+#")
_BRACE = re.compile(r'\\.|[{}"]')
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
                yield assemble(file, _raw(kind, fields), BIBTEX, f"line {line}")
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
            texts = [_plain_text(author) for author in re.split(r"\sand\s", value) if author.strip() != "others"]
        elif name.startswith("keyword") and ";" not in value:
            texts = _plain_text(value).split(",")
        else:
            texts = [_plain_text(value)]
        raw.setdefault(name, []).extend(texts)
    return raw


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
