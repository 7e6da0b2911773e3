"""One record's raw values, looked up by field through a field map."""

import html
import re
from collections.abc import Callable, Iterable

from picodex.formats.fields.abstracts import squeezed
from picodex.formats.mapping.field_map import FieldMap

_ATTRIBUTES = r"""(?: [\w:-]{1,30}=(?:"[^"<>]{0,300}"|'[^'<>]{0,300}')){0,9} ?/?"""
_INLINE_TAG = re.compile(
    rf"</?(?:jats:)?(?:i|b|u|em|strong|sub|sup|inf|italic|bold|sc|scp|span|a|font|mml:\w{{1,20}}){_ATTRIBUTES}>", re.I
)
_BLOCK_TAG = re.compile(rf"</?(?:jats:)?(?:br|p|div|h[1-6]|li|ul|ol|sec|title){_ATTRIBUTES}>", re.I)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|[A-Za-z]\w{1,30});")
_PLACEHOLDERS = frozenset(
    "na|n/a|#n/a|null|nan|none|-|[no abstract available]|no abstract available|no abstract available."
    "|[no author name available]|[anonymous]|no pagination specified".split("|")
)


def plain(text: str) -> str:
    """One line of text without the HTML that databases leave in it. "p<0.05" is not HTML."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "<" in text:
        text = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", text))
    text = squeezed(text.replace("\0", " ") if "\0" in text else text)  # Fixed-width exports pad with NUL.
    return "" if len(text) < 30 and text.lower() in _PLACEHOLDERS else text


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))


class Values:
    """Every lookup gives `plain` text, leaves out what is empty, and follows the map's order of preference."""

    def __init__(self, raw: dict[str, list[str]], field_map: FieldMap) -> None:
        self.raw = raw
        self._field_map = field_map
        ranked = [
            (rank, field, texts)
            for key, given in raw.items()
            if key in field_map.uses and (texts := list(filter(None, map(plain, given))))
            for field, rank in field_map.uses[key]
        ]
        self._groups: dict[str, list[list[str]]] = {}
        for _, field, texts in sorted(ranked):
            self._groups.setdefault(field, []).append(texts)

    def groups(self, field: str) -> list[list[str]]:
        """The values of each key that has any."""
        return self._groups.get(field, [])

    def every(self, field: str) -> list[str]:
        return [text for texts in self._groups[field] for text in texts] if field in self._groups else []

    def preferred(self, field: str) -> list[str]:
        return self._groups[field][0] if field in self._groups else []

    def first(self, field: str) -> str:
        return self._groups[field][0][0] if field in self._groups else ""

    def comes_first(self, field: str, other: str) -> bool:
        """Whether the file gives a key of `field` before any other key of `other`."""
        keys = self._field_map[field]
        return next(key for key in self.raw if key in keys or key in self._field_map[other]) in keys

    def parsed(self, parse: Callable[[str], str], *fields: str) -> str:
        """The first value that `parse` makes something of."""
        for field in fields:
            for text in self.every(field):
                if result := parse(text):
                    return result
        return ""

    def items(self, field: str) -> tuple[str, ...]:
        """Every value, with lists in one value taken apart."""
        return distinct(";".join(self.every(field)).replace("|", ";").split(";")) if field in self._groups else ()
