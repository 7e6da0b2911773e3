"""What a generation of the index looks like on a server: its settings, its fields and its documents."""

import zlib

from picodex.engine.fields import LISTED, TALLIED, Key, Number, Text
from picodex.engine.protocol import Document
from picodex.engine.server.clients import Json, Product
from picodex.engine.server.settings import Settings
from picodex.engine.tokens import VALUE_GAPS, indexed_keys, indexed_texts, term

STATE = "state"  # LIVE or DELETED. Metadata has none.
LIVE, DELETED = "live", "deleted"
ENTRY, FEATURES = "entry", "features"
CHECKSUM = "checksum"  # The CRC-32 of an entry, or of a whole value of metadata.
LONG_ID = "long_id"  # Only for an id that is too long to be a term.
# Format 1 called a value of metadata a note. The names stay, so that the same code can read it for an upgrade.
METADATA_KEY, PIECE_OF, PIECES, VALUE = "note", "note_piece_of", "note_pieces", "note_value"
# A server can count the values of a keyword field, but not the words of a text field.
DISTINCT_WORDS = {field: f"{field}_distinct" for field in LISTED}

# These follow from the entry, and are not worth reading in Kibana.
_SEARCHED_ONLY = [field for field in (*Text, *Key) if field.endswith(("_words", "stems", "_under"))]

# All metadata is in one shard, so that a point in time never holds a value without its pieces.
METADATA_ROUTING = "notes"

_LONGEST_ID = 120  # Characters, of up to 4 bytes. A server takes 512 bytes.


def sharding(settings: Settings, product: Product, shards: int) -> Json:
    if product.is_serverless:
        return {}
    if settings.replicas is None:
        return {"number_of_shards": shards, "auto_expand_replicas": "0-1"}
    return {"number_of_shards": shards, "number_of_replicas": settings.replicas}


def generation_body(settings: Settings, product: Product) -> Json:
    """Elastic Cloud Serverless refuses to raise its limits, and to leave a field out of the source."""
    limits = {} if product.is_serverless else {"max_terms_count": 2**31 - 1, "max_regex_length": 100_000}
    source = (
        {}
        if product.is_serverless
        else {"_source": {"excludes": [FEATURES, *DISTINCT_WORDS.values(), *_SEARCHED_ONLY]}}
    )
    words: Json = {"type": "text", "analyzer": "words"}
    return {
        "settings": {
            **sharding(settings, product, settings.shards),
            **limits,
            "refresh_interval": "-1",  # A commit refreshes.
            "codec": "best_compression",
            "analysis": {
                "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": 32_766}},
                "analyzer": {"words": {"type": "custom", "tokenizer": "spaces"}},
            },
        },
        "mappings": {
            "dynamic": "strict",
            **source,
            "properties": {
                **{field.value: words | {"position_increment_gap": gap} for field, gap in VALUE_GAPS.items()},
                **{key.value: {"type": "keyword", "doc_values": key in TALLIED or key is Key.ID} for key in Key},
                **{field: {"type": "keyword"} for field in (STATE, METADATA_KEY, PIECE_OF)},
                **{field: {"type": "keyword", "index": False} for field in DISTINCT_WORDS.values()},
                **{field.value: {"type": "long"} for field in Number},
                # Doc values are read without unpacking the stored document.
                **{field: {"type": "binary", "doc_values": True} for field in (FEATURES, LONG_ID)},
                **{field: {"type": "object", "enabled": False} for field in (ENTRY, CHECKSUM, PIECES, VALUE)},
            },
        },
    }


def server_id(kind: str, name: str) -> str:
    return f"{kind}/{term(name, _LONGEST_ID)}"


def to_source(document: Document) -> Json:
    """Bytes become Base64 when this is encoded."""
    source: Json = {STATE: DELETED if document.deleted else LIVE, ENTRY: document.entry.decode()}
    source[CHECKSUM] = zlib.crc32(document.entry)
    source.update(indexed_keys(document).items())
    if not document.deleted:
        source.update((texts := indexed_texts(document)).items())
        source |= {column: list(set(" ".join(texts[field]).split(" "))) for field, column in DISTINCT_WORDS.items()}
        source.update(document.numbers.items())
    source[Number.SEQUENCE] = document.sequence
    if document.features:
        source[FEATURES] = document.features
    if term(document.id) != document.id:
        source[LONG_ID] = document.id.encode()
    return source
