"""Invented records, the files that hold them, and a tiny annotator, so that these tests need no model."""

import gzip
import json
from contextlib import closing
from xml.sax.saxutils import escape

from picodex.annotations import Annotation, Facet, Selected, Traits, Triplet
from picodex.api import indexing
from picodex.engine import open_engine
from picodex.schema.documents import decode_entry

ASTHMA = "D001249"


class Tiny:
    """Knows asthma, and calls a record a trial if it says so."""

    def __init__(self):
        self.seen = []

    def annotate(self, records):
        self.seen += [record.id for record in records]
        return [self.annotation(record.text.lower()) for record in records]

    @staticmethod
    def annotation(text):
        found = (Selected(ASTHMA, "Asthma", 0.9, ()),) if "asthma" in text else ()
        concepts = {Facet.POPULATION: found, Facet.INTERVENTION: (), Facet.OUTCOME: ()}
        triplets = (Triplet(ASTHMA, None, None, 0.9),) if found else ()
        return Annotation(
            0.9 * ("treated" in text or "trial" in text), concepts, triplets, (), (), Traits(), {c.id: 1 for c in found}
        )


def setup(**options):
    return indexing.Setup(**{"annotator": Tiny(), **options})


def index(location, *paths, source="", reread=False, **options):
    return indexing.index(paths, location, setup(**options), source=source, reread=reread)


def stored(location):
    """Every entry by id, tombstones included."""
    with closing(open_engine(location)) as engine, engine.snapshot() as snapshot:
        return {entry.id: entry for entry in map(decode_entry, snapshot.stored())}


def live(location):
    return {identifier: entry for identifier, entry in stored(location).items() if not entry.deleted}


def titles(location):
    return {identifier: entry.record.title for identifier, entry in live(location).items()}


def counts(summary):
    names = ("added", "updated", "unchanged", "merged", "deleted", "rejected", "left_out", "still_removed")
    assert summary.read == sum(getattr(summary, name) for name in names if name != "deleted")
    return {name: getattr(summary, name) for name in names if getattr(summary, name)}


def jsonl(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def ris(path, *records):
    """Each record is a dict of RIS tags; a list is a repeated tag."""
    lines = []
    for tags in records:
        listed = {tag: value if isinstance(value, list) else [value] for tag, value in tags.items()}
        lines += ["TY  - JOUR", *(f"{tag}  - {value}" for tag in listed for value in listed[tag]), "ER  - ", ""]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def article(pmid, title=None, abstract="", version=1, revised="", doi="", keyword=""):
    date = "<DateRevised><Year>{}</Year><Month>{}</Month><Day>{}</Day></DateRevised>"
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID>'
        + (date.format(*revised.split("-")) if revised else "")
        + "<Article><Journal><JournalIssue><PubDate><Year>2020</Year></PubDate></JournalIssue>"
        + f"<Title>Invented Journal</Title></Journal><ArticleTitle>{escape(title or f'Trial {pmid}')}</ArticleTitle>"
        + (f"<Abstract><AbstractText>{escape(abstract)}</AbstractText></Abstract>" if abstract else "")
        + "</Article>"
        + (f"<KeywordList><Keyword>{keyword}</Keyword></KeywordList>" if keyword else "")
        + "</MedlineCitation>"
        + (
            f'<PubmedData><ArticleIdList><ArticleId IdType="doi">{doi}</ArticleId></ArticleIdList></PubmedData>'
            * bool(doi)
        )
        + "</PubmedArticle>"
    )


def deletion(pmid, version=1):
    return f'<DeleteCitation><PMID Version="{version}">{pmid}</PMID></DeleteCitation>'


def article_set(*parts):
    return f'<?xml version="1.0"?>\n<PubmedArticleSet>{"".join(parts)}</PubmedArticleSet>'.encode()


def pubmed(path, *parts):
    xml = article_set(*parts)
    path.write_bytes(gzip.compress(xml, mtime=0) if path.suffix == ".gz" else xml)
    return path
