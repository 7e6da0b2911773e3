"""The tagged lines of a record that is still being read."""

import re

from picodex.formats.input_file import MAX_RAW_CHARACTERS, TOO_LARGE, InputFile
from picodex.formats.mapping.assembly import assemble
from picodex.formats.mapping.field_map import FieldMap
from picodex.records import Found, Rejection

_LINE_COST = 16  # So that a flood of empty tags reaches the limit too.
_PROSE = ("title", "original_title", "abstract", "other_abstract", "affiliations", "notes", "keywords")


class Draft:
    """Lines past the limit on size are counted and dropped."""

    def __init__(self, field_map: FieldMap, lists: frozenset[str]) -> None:
        self._field_map = field_map
        self._lists = lists
        self._size = 0
        self._values: list[tuple[str, int, list[str]]] = []  # A tag, its line's number, and the lines of its text.
        self.tags: dict[str, None] = {}  # In the order met.
        self.last_tag = ""

    def __len__(self) -> int:
        return len(self._values)

    def has(self, *tags: str) -> bool:
        return not self.tags.keys().isdisjoint(tags)

    @property
    def opening_tag(self) -> str:
        return next(iter(self.tags), "")

    @property
    def is_in_prose(self) -> bool:
        return self._field_map.gives(self.last_tag, *_PROSE)

    def add(self, tag: str, text: str, line: int) -> None:
        self._size += len(text) + _LINE_COST
        if self._size <= MAX_RAW_CHARACTERS or not self._values:
            self._values.append((tag, line, [text]))
            self.tags[tag] = None
            self.last_tag = tag

    def extend(self, text: str) -> None:
        """A line without a tag is the next item of a list, or else more of the last value."""
        if self.last_tag in self._lists:
            self.add(self.last_tag, text, 0)
        elif self._values:
            self._size += len(text) + _LINE_COST
            if self._size <= MAX_RAW_CHARACTERS:
                self._values[-1][2].append(text)

    def split(self, length: int) -> "Draft":
        """Keep the first `length` values, and return a draft of the others."""
        rest = Draft(self._field_map, self._lists)
        for tag, line, texts in self._values[length:]:
            rest.add(tag, " ".join(texts), line)
        del self._values[length:]
        return rest

    def finish(self, file: InputFile, careless_tag: re.Pattern[str] | None = None) -> Found | Rejection:
        """`careless_tag` matches a tag and its text on a line that passed for more of the value above it."""
        place = f"line {self._values[0][1]}"
        if self._size > MAX_RAW_CHARACTERS:
            return file.rejection(place, TOO_LARGE)
        raw: dict[str, list[str]] = {}
        for tag, _, texts in self._values:
            raw.setdefault(tag, []).append(" ".join(texts))
        return assemble(file, raw, self._field_map, place, self._retagged(careless_tag) if careless_tag else None)

    def _retagged(self, careless_tag: re.Pattern[str]) -> dict[str, list[str]]:
        raw: dict[str, list[str]] = {}
        for tag, _, (first, *others) in self._values:
            texts = [first]
            for text in others:
                if found := careless_tag.match(text):
                    raw.setdefault(found[1].upper(), []).append(found[2])
                else:
                    texts.append(text)
            raw.setdefault(tag, []).append(" ".join(texts))
        return raw
