"""Full text in JATS, as PubMed Central gives it."""

import re
from collections.abc import Iterator

from picodex.formats.fields.abstracts import joined_sections, squeezed
from picodex.formats.fields.dates import iso_date, year_of
from picodex.formats.fields.identifiers import as_pmid, find_doi, find_pmcid
from picodex.formats.fields.notation import language_code
from picodex.formats.input_file import BadRecordError, InputFile
from picodex.formats.mapping.values import distinct
from picodex.formats.readers.xml_records import Element, read_records, text_of
from picodex.records import Reading, Record

# Tables, figures and formula sources would land in the middle of a sentence.
_ASIDES = frozenset({"table-wrap", "fig", "tex-math", "supplementary-material", "ref-list", "label", "object-id", "fn"})
_BLOCKS = frozenset({"p", "title", "list-item", "break", "institution", "addr-line"})
_BREAK = "\u2029"


def read(file: InputFile) -> Iterator[Reading]:
    return read_records(file, ("article",), _read_article)


def _read_article(file: InputFile, article: Element, place: str) -> Iterator[Reading]:
    _simplify(article)
    front = _child(article, "front")
    journal, meta = _child(front, "journal-meta"), _child(front, "article-meta")
    ids = {id_.get("pub-id-type"): text_of(id_) for id_ in meta.findall("article-id")}
    # An abstract with a type is a teaser or a summary for lay readers.
    abstracts = sorted(meta.findall("abstract"), key=lambda abstract: "abstract-type" in abstract.attrib)
    abstract, sections = joined_sections(_abstract_parts(abstracts[0]) if abstracts else ())
    date = _child(meta, "pub-date")
    published = iso_date(" ".join(text_of(date.find(part)) for part in ("year", "month", "day")))
    titles = (text_of(meta.find(f"title-group/{tag}")) for tag in ("article-title", "subtitle"))
    paragraphs = map(squeezed, "".join(_child(article, "body").itertext()).split(_BREAK))
    pmcid = ids.get("pmcid") or ids.get("pmc", "")
    record = Record(
        id="",
        title=": ".join(filter(None, titles)),
        abstract=abstract,
        year=year_of(published),
        sections=sections,
        other_abstract=" ".join(map(text_of, [*abstracts[1:], *meta.findall("trans-abstract")])),
        full_text="\n\n".join(filter(None, paragraphs)),
        pmid=as_pmid(ids.get("pmid", "")),
        doi=find_doi(ids.get("doi", "")),
        pmcid=find_pmcid(f"PMC{pmcid.removeprefix('PMC')}"),
        authors=tuple(filter(None, map(_author, meta.findall("contrib-group/contrib[@contrib-type='author']")))),
        affiliations=distinct(map(text_of, [*meta.findall("aff"), *meta.findall("contrib-group/aff")])),
        journal=text_of(journal.find(".//journal-title")),
        journal_abbreviation=text_of(journal.find("journal-id[@journal-id-type='nlm-ta']")),
        issn=text_of(journal.find("issn")),
        volume=text_of(meta.find("volume")),
        issue=text_of(meta.find("issue")),
        pages="-".join(distinct(text_of(meta.find(tag)) for tag in ("fpage", "lpage")))
        or text_of(meta.find("elocation-id")),
        publisher=text_of(journal.find("publisher/publisher-name")),
        published=published,
        languages=distinct([language_code(article.get("{http://www.w3.org/XML/1998/namespace}lang", ""))]),
        keywords=distinct(map(text_of, meta.findall("kwd-group/kwd"))),
        retracted=meta.find("related-article[@related-article-type='retraction-forward']") is not None,
    )
    if not record.text.strip():
        raise BadRecordError("the article has no title, abstract or body")
    yield file.found(record, place, "PubMed Central" if record.pmcid else "")


def _child(element: Element, tag: str) -> Element:
    found = element.find(tag)
    return element.makeelement(tag) if found is None else found


def _simplify(article: Element) -> None:
    """Drop namespaces, empty the asides, and mark where each paragraph begins and ends."""
    for element in list(article.iter()):
        element.tag = element.tag.rpartition("}")[2]
        if element.tag in _ASIDES:
            element.text = None
            del element[:]
        elif element.tag in _BLOCKS:
            element.text, element.tail = _BREAK + (element.text or ""), _BREAK + (element.tail or "")


def _abstract_parts(abstract: Element) -> Iterator[tuple[str, str]]:
    for part in abstract:
        if part.tag == "sec":
            paragraphs = " ".join(text_of(inner) for inner in part if inner.tag != "title")
            yield re.sub(r"[:.]$", "", text_of(part.find("title"))), squeezed(paragraphs)
        elif part.tag != "title":
            yield "", text_of(part)
    if not len(abstract):
        yield "", text_of(abstract)


def _author(contributor: Element) -> str:
    name = contributor.find(".//name")
    if name is None or contributor.find("collab") is not None:
        return squeezed(contributor.findtext("collab", "")) or text_of(contributor.find("string-name"))
    return ", ".join(filter(None, (text_of(name.find("surname")), text_of(name.find("given-names")))))
