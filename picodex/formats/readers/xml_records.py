"""XML files are cut into records before parsing.

So a broken record costs only itself, memory stays flat, and the parser never sees a DTD to fetch or expand.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from html.entities import html5
from typing import TypeAlias

from lxml import etree

from picodex.errors import PicodexError
from picodex.formats.fields.abstracts import squeezed
from picodex.formats.input_file import MAX_RAW_CHARACTERS, TOO_LARGE, BadRecordError, InputFile, Window
from picodex.formats.readers.detect import xml_reader, xml_root
from picodex.records import Reading, Rejection

Element: TypeAlias = etree._Element

_OPTIONS = {"resolve_entities": False, "remove_comments": True, "remove_pis": True, "collect_ids": False}
_PARSER = etree.XMLParser(**_OPTIONS)
_UNINDENTING_PARSER = etree.XMLParser(**_OPTIONS, remove_blank_text=True)

_BATCH_CHARACTERS = 200_000
_LONGEST_TAG = 100
_REFERENCE = re.compile(r"&(#\d{1,7};|#x[0-9a-fA-F]{1,6};|\w{1,32};)?|[\x00-\x08\x0b\x0c\x0e-\x1f]", re.A)
_NOT_XML = re.compile(r"[^<\0\x1a]|<\d")  # DOS ends a file with \x1a, and Ovid starts one with <1>.
_TAG = re.compile(r"<[^<>]+>")
_PREFIX = re.compile(r"(?<=[</\s])(?!xml:)(\w+):(?=[\w-]+[\s=/>])")

# A record's place, and its markup or the reason why it has none.
Piece = tuple[str, str | BadRecordError]


def parse(markup: str, *, drop_indentation: bool = False) -> Element:
    """Dropping indentation is quicker, but also drops the space in <title><i>a</i> <i>b</i></title>."""
    try:
        return etree.fromstring(markup.encode(), _UNINDENTING_PARSER if drop_indentation else _PARSER)
    except etree.XMLSyntaxError:
        try:
            return etree.fromstring(_standing_alone(markup).encode(), _PARSER)
        except etree.XMLSyntaxError as error:
            fault = re.sub(r",? line \d+|, column \d+", "", squeezed(error.msg))[:200]
            raise BadRecordError(f"the record is not well-formed XML ({fault})") from error


def read_records(
    file: InputFile,
    tags: tuple[str, ...],
    read_one: Callable[[InputFile, Element, str], Iterable[Reading]],
    parse_one: Callable[[str], Element] = parse,
) -> Iterator[Reading]:
    """Call `read_one(source, element, place)` for each element that has one of `tags`."""

    def parsed(place: str, markup: str | BadRecordError) -> Element | Rejection:
        if not isinstance(markup, str):
            return file.rejection(place, markup)
        try:
            return parse_one(markup)
        except BadRecordError as error:
            return file.rejection(place, error, squeezed(markup[:1000]))

    # Taking each step for several records at once is a tenth quicker than taking every step for each.
    for batch in _batches(_pieces(file, tags)):
        readings: list[Reading] = []
        for place, element in [(place, parsed(place, markup)) for place, markup in batch]:
            try:
                readings += [element] if isinstance(element, Rejection) else read_one(file, element, place)
            except BadRecordError as error:
                readings.append(file.rejection(place, error, text_of(element)))
        yield from readings


def _batches(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    batch: list[Piece] = []
    size = 0
    try:
        for place, markup in pieces:
            batch.append((place, markup))
            size += _LONGEST_TAG + len(str(markup))
            if size > _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except PicodexError:
        yield batch
        raise
    yield batch


def _pieces(file: InputFile, tags: tuple[str, ...]) -> Iterator[Piece]:
    window = Window(file)
    root = xml_root(file.head)
    names = "|".join(tags)
    opening = re.compile(rf"<(?:({names})[\s>/]|(!--)|!ENTITY|/(?:{names})>)")
    root_end, own = re.compile(rf"</{root}\s*>\s*+(?=.)"), (None, xml_reader(file.head))
    tail, is_empty = "", True

    def passed(end: int) -> str:
        """The last of what lies between records, up to `end`."""
        text = tail + window.take(end)
        for ended in root_end.finditer(text):
            if _NOT_XML.match(text, ended.end()) or xml_reader(text[ended.end() :]) not in own:
                line = window.line - text.count("\n", ended.end())
                raise file.changes_format(f"line {line}")
        return text[-1000:]

    while True:
        found = opening.search(window.text, window.start)
        tail = passed(found.start() if found else max(window.start, len(window.text) - _LONGEST_TAG))
        line = window.line
        if not found:
            if not window.extend():
                break
        elif found[0] == "<!ENTITY":
            raise PicodexError(f"{file.name} declares XML entities, which picodex never expands; remove them.")
        elif not found.lastindex:
            window.take(found.end())
            yield f"line {line}", BadRecordError("a record ends here that has no start")
        else:
            markup = _take_element(window, found[found.lastindex])
            if markup is None:
                if not window.is_full:
                    raise file.cut_off(line)
                window.take(len(window.text) - _LONGEST_TAG)
            if found[1]:
                tail, is_empty = f"</{root}>" if root == found[1] else "", False
                yield (
                    f"line {line}",
                    markup if markup and len(markup) <= MAX_RAW_CHARACTERS else BadRecordError(TOO_LARGE),
                )
    tail = passed(len(window.text))
    if root not in tags and not re.search(rf"</{root}\s*>|<{root}\b[^<>]*/>", tail):
        raise file.cut_off(window.line)
    if is_empty and (unknown := [tag for tag in re.findall(r"</([\w:.-]+)>", tail) if tag not in (root, "records")]):
        raise PicodexError(f"{file.name} holds <{unknown[-1]}> where records were expected.")


@cache
def _boundary(tag: str) -> re.Pattern[str]:
    """An element's end, or the start of the next one. A pattern that opens with plain text is searched fastest."""
    return re.compile("-->" if tag == "!--" else rf"{tag}(?:(?<=</{tag})\s{{0,50}}>|(?<=<{tag})(?P<next>[\s>/]))")


def _take_element(window: Window, tag: str) -> str | None:
    """Up to the element's end, or to the next one's start if it has none. None if the file or the window ends first."""
    searched = 2
    while True:
        if window.text.startswith((f"<{tag}/>", f"<{tag} />"), window.start):
            return window.take(window.text.index(">", window.start) + 1)
        if found := _boundary(tag).search(window.text, window.start + searched):
            return window.take(found.start() - 1 if found.lastgroup else found.end())
        searched = max(2, len(window.text) - window.start - _LONGEST_TAG)
        if window.is_full or not window.extend():
            return None


def _standing_alone(markup: str) -> str:
    """Without the prefixes and named characters that a DTD would declare, and the controls that EndNote lets in."""
    return _TAG.sub(lambda tag: _PREFIX.sub(r"\1-", tag[0]), _REFERENCE.sub(_numeric_reference, markup))


def _numeric_reference(found: re.Match[str]) -> str:
    name = found[1] or ""
    if name.startswith("#"):
        code = int(name[2:-1], 16) if name[1] == "x" else int(name[1:-1])
        return found[0] if 32 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or code in (10, 13) or code > 0xFFFF else " "
    if name in html5:
        return "".join(f"&#{ord(character)};" for character in html5[name])
    return f"&amp;{name}" if found[0].startswith("&") else " "


def text_of(element: Element | None) -> str:
    """All the text inside an element, whatever its markup."""
    if element is None:
        return ""
    return squeezed("".join(element.itertext()) if len(element) else element.text or "")
