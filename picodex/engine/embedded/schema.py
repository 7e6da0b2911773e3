"""What a document and a value of metadata look like in tantivy."""

import tantivy

from picodex.engine.fields import TALLIED, Key, Number, Text
from picodex.engine.protocol import Document
from picodex.engine.tokens import VALUE_GAPS, indexed_keys, indexed_texts, term

# Only a live record has the searchable fields, so only a negation needs to leave out tombstones and metadata.
PRESENT = "_present"  # The names of a live record's keys and numbers.
REPLACES = "_replaces"  # The id, of a tombstone too.
BURIED = "_buried"  # A tombstone's keys.
CHANGE = "_change"  # The sequence number, of a tombstone too.
FULL_ID = "_id"  # Only for an id that is too long for the two numbers.
ID_HEAD, ID_TAIL = "_id_head", "_id_tail"  # Numbers are read a hundred times faster than stored text.
ENTRY, FEATURES = "_entry", "_features"
# Format 1 called a value of metadata a note. The names stay, so that the same code can read it for an upgrade.
METADATA_KEY, METADATA_VALUE, METADATA_FILE = "_note", "_note_value", "_note_file"

_ANALYZER = "picodex_words"
_FILLER = "_"  # The analyzer drops it but keeps its position, so it adds nothing to the field's length.
_BETWEEN_VALUES = {field: f" {_FILLER}" * gap + " " for field, gap in VALUE_GAPS.items()}
_ID_BYTES = 16
_LONG_ID = 0xFF  # Never a byte of UTF-8.


_COLUMNS = (*Number, CHANGE, ID_HEAD, ID_TAIL)
_OWN_KEYS = (PRESENT, REPLACES, BURIED, METADATA_KEY, METADATA_FILE)
_STORED_BYTES = (FULL_ID, ENTRY, FEATURES, METADATA_VALUE)
FIELDS = (*Text, *Key, *_COLUMNS, *_OWN_KEYS, *_STORED_BYTES)


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in FIELDS:
        if isinstance(name, Text):
            builder.add_text_field(name, tokenizer_name=_ANALYZER)
        elif name in _COLUMNS:
            builder.add_unsigned_field(name, fast=True)
        elif name in _STORED_BYTES:
            builder.add_bytes_field(name, stored=True)
        else:
            stored = name in (METADATA_KEY, METADATA_FILE)
            builder.add_text_field(name, stored, fast=name in TALLIED, tokenizer_name="raw", index_option="basic")
    return builder.build()


SCHEMA = _schema()


def register_analyzer(index: tantivy.Index) -> None:
    words = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    index.register_tokenizer(_ANALYZER, words.filter(tantivy.Filter.custom_stopword([_FILLER])).build())


def buried(field: Key, value: str) -> str:
    return f"{field}:{term(value)}"


def to_tantivy(document: Document, packed_entry: bytes) -> tantivy.Document:
    packed, keys = _packed_id(document.id), indexed_keys(document)
    fields: dict[str, object] = {
        ID_HEAD: int.from_bytes(packed[:8]),
        ID_TAIL: int.from_bytes(packed[8:]),
        REPLACES: term(document.id),
        CHANGE: document.sequence,
        FEATURES: document.features,
        ENTRY: packed_entry,
    }
    if packed[-1] == _LONG_ID:
        fields[FULL_ID] = document.id.encode()
    if document.deleted:
        fields[BURIED] = [buried(key, value) for key, values in keys.items() for value in values]
    else:
        texts, numbers = indexed_texts(document), {**document.numbers, Number.SEQUENCE: document.sequence}
        fields.update((text, _BETWEEN_VALUES[text].join(values)) for text, values in texts.items())
        fields.update((*keys.items(), *numbers.items()))
        fields[PRESENT] = [*keys, *numbers]
    return tantivy.Document.from_dict(fields, SCHEMA)


def _packed_id(id_: str) -> bytes:
    encoded = id_.encode()
    if len(encoded) <= _ID_BYTES and not encoded.endswith(b"\0"):
        return encoded.ljust(_ID_BYTES, b"\0")
    return encoded[: _ID_BYTES - 1].ljust(_ID_BYTES - 1, b"\0") + bytes([_LONG_ID])


def ids_at(searcher: tantivy.Searcher, addresses: list[tantivy.DocAddress]) -> list[str]:
    return ids_from(searcher, addresses, *(numbers_at(searcher, field, addresses) for field in (ID_HEAD, ID_TAIL)))


def ids_from(
    searcher: tantivy.Searcher, addresses: list[tantivy.DocAddress], heads: list[int], tails: list[int]
) -> list[str]:
    return [
        (
            searcher.doc(address)[FULL_ID][0]
            if tail & 0xFF == _LONG_ID
            else (head << 64 | tail).to_bytes(_ID_BYTES).rstrip(b"\0")
        ).decode()
        for address, head, tail in zip(addresses, heads, tails, strict=True)
    ]


def numbers_at(searcher: tantivy.Searcher, field: str, addresses: list[tantivy.DocAddress]) -> list[int]:
    return searcher.fast_field_values(field, addresses)  # type: ignore[return-value]
