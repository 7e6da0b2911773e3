"""Which tags or columns give which field. For each field, an earlier key is preferred to a later one.

A key that some databases use for something else, such as C5, is read by `assembly` with that in mind.
A field named `further_...` is read by `corrections`, and so leaves digest ids as they are.
"""


class FieldMap(dict[str, tuple[str, ...]]):
    """The keys of each field."""

    def __init__(self, fields: dict[str, tuple[str, ...]]) -> None:
        super().__init__(fields)
        self.uses: dict[str, list[tuple[str, int]]] = {}  # For each key, its fields and its rank in each.
        for field, keys in fields.items():
            for rank, key in enumerate(dict.fromkeys(keys)):
                self.uses.setdefault(key, []).append((field, rank))

    def gives(self, key: str, *fields: str) -> bool:
        return any(key in self.get(field, ()) for field in fields)


def column_key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name[:100])).lower()


def of_tags(**fields: str) -> FieldMap:
    return FieldMap({field: tuple(tags.split()) for field, tags in fields.items()})


def of_columns(**fields: str) -> FieldMap:
    return FieldMap({field: tuple(map(column_key, names.split(","))) for field, names in fields.items()})
