"""JSON Lines, arrays of records, and the three shapes in which ClinicalTrials.gov gives studies."""

import json
import re
from collections.abc import Iterator

import msgspec

from picodex.errors import PicodexError
from picodex.formats.input_file import MAX_RAW_CHARACTERS, TOO_LARGE, BadRecordError, InputFile, Window
from picodex.formats.readers import ctgov, openalex
from picodex.formats.readers.json_records import record_from
from picodex.records import Reading

_OPEN_LIST = re.compile(r'\s*(?:\{\s*(?:"\w+"\s*:\s*(?:\d+|"[^"]*"|null)\s*,\s*){0,9}"studies"\s*:\s*)?\[')
_WHOLE_LINE = re.compile(r'^\{ ?".*\} *$', re.M)
_NEXT_VALUE = re.compile(r"[^\s,]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_FORGIVING = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # pandas and Python write NaN.


def read(file: InputFile) -> Iterator[Reading]:
    head = file.head
    if _OPEN_LIST.match(head) or ("\n" in head.strip() and not _WHOLE_LINE.search(head)):
        return _read_document(file)
    return read_lines(file)


def read_lines(file: InputFile) -> Iterator[Reading]:
    for number, line in enumerate(file.lines(), 1):
        if line and not line.isspace():
            try:
                value = _parse_line(line)
            except BadRecordError as error:
                if file.stops_mid_line and line.startswith('{"') and line.count("{") > line.count("}"):
                    raise file.cut_off(number) from error
                yield file.rejection(f"line {number}", error, line)
            else:
                yield from _readings(file, value, f"line {number}")


def _parse_line(line: str) -> object:
    if len(line) > MAX_RAW_CHARACTERS:
        raise BadRecordError(TOO_LARGE)
    try:
        try:
            return msgspec.json.decode(line)
        except msgspec.DecodeError:
            return _storable(_FORGIVING.decode(line.rstrip(", ")))
    except (ValueError, RecursionError) as error:
        raise BadRecordError("the line is not valid JSON") from error


def _storable(value: object) -> object:
    """Half of a surrogate pair is valid JSON, yet cannot be written as UTF-8."""
    return msgspec.json.decode(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def _read_document(file: InputFile) -> Iterator[Reading]:
    """One value at a time, since a whole registry can be downloaded as one array."""
    window = Window(file)
    closers = ""
    while _skip_to_value(window):
        line = window.line
        if not closers and (opened := _OPEN_LIST.match(window.text, window.start)):
            closers = "]}" if "{" in window.take(opened.end()) else "]"
        elif closers and window.text[window.start] == closers[0]:
            window.take(window.start + 1)
            closers = closers[1:]
        elif closers == "}":  # What follows the studies, such as the next page's token.
            window.take(window.start + 1)
        else:
            yield from _readings(file, _take_value(file, window), f"line {line}")
    if closers:
        raise file.cut_off(window.line)


def _skip_to_value(window: Window) -> bool:
    while not (found := _NEXT_VALUE.search(window.text, window.start)):
        window.take(len(window.text))
        if not window.extend():
            return False
    window.take(found.start())
    return True


def _take_value(file: InputFile, window: Window) -> object:
    while True:
        try:
            value, end = _FORGIVING.raw_decode(window.text, window.start)
            return _storable(value) if re.search(r"\\u[dD][89a-fA-F]", window.take(end)) else value
        except (ValueError, RecursionError) as error:
            if window.is_full or not window.extend():
                fault = f"is not valid JSON, or {TOO_LARGE}" if window.is_full else "is cut off or is not valid JSON"
                raise PicodexError(f"{file.name}, from line {window.line}, {fault}.") from error


def _readings(file: InputFile, value: object, place: str) -> Iterator[Reading]:
    page = value if isinstance(value, dict) and value.keys().isdisjoint(("title", "id")) else {}
    listed = page.get("results" if "meta" in page else "studies")  # OpenAlex's, or ClinicalTrials.gov's.
    for one in listed if isinstance(listed, list) else [value]:
        try:
            if not isinstance(one, dict):
                raise BadRecordError("the value is not a JSON object")
            if "protocolSection" in one:
                yield file.found(ctgov.record_from(one), place, ctgov.DATABASE)
            else:
                record = record_from(openalex.plain_fields(one) if openalex.is_work(one) else one)
                yield file.found(record, place, own_id=bool(record.id))
        except BadRecordError as error:
            yield file.rejection(place, error)
