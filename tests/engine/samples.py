"""Short ways to make and find invented documents."""

import json

from picodex import engine as engines
from picodex.engine.fields import Text
from picodex.engine.plan import EVERYTHING, Phrase, Wildcard
from picodex.engine.protocol import Document


def open_engine(location):
    """An engine for the documents made here, whose entries hold their texts."""
    return engines.open_engine(location, lambda entry, field: json.loads(entry)["texts"].get(field, []))


def document(id_, sequence=1, abstract="", **more):
    texts = more.pop("texts", {Text.ABSTRACT: abstract.split("|")})
    return Document(
        id_, sequence, json.dumps({"n": f"{id_[:20]} {sequence}", "texts": texts}).encode(), texts=texts, **more
    )


def labels(entries):
    """Each entry's id and sequence number."""
    return [json.loads(entry)["n"] for entry in entries]


def write(engine, documents):
    with engine.writer() as writer:
        writer.put(documents)
        writer.commit()


def phrase(text):
    return Phrase(Text.ABSTRACT, tuple(Wildcard(word) if set(word) & set("*?#") else word for word in text.split()))


def ids(engine, plan=EVERYTHING):
    with engine.snapshot() as snapshot:
        return sorted(snapshot.ids(plan))
