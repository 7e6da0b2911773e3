"""PubMed XML: baseline and update files, and E-utilities replies.

Every field is read by its exact path, because comments and references hold other papers' identifiers.
"""

import re
from collections.abc import Iterable, Iterator

from picodex.formats.fields.abstracts import joined_sections
from picodex.formats.fields.dates import iso_date, year_of
from picodex.formats.fields.identifiers import as_pmid, find_doi, find_pmcid, registry_numbers
from picodex.formats.input_file import BadRecordError, InputFile
from picodex.formats.readers.xml_records import Element, parse, read_records, text_of
from picodex.records import Deletion, Heading, Kind, Qualifier, Reading, Record, Substance

_TAGS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation", "DeleteCitation", "DeleteDocument")
_INLINE_MARKUP = re.compile(r"</[a-z]")  # PubMed's own elements are capitalised.
_MATH = re.compile(r"<mml:math\b(?:(?!<mml:math\b).)*?</mml:math>", re.S)
_INDENT = re.compile(r">\s+<")

Children = dict[str, Element]


def read(file: InputFile) -> Iterator[Reading]:
    return read_records(file, _TAGS, _read_element, _parse)


def _parse(markup: str) -> Element:
    # The reference list is often most of a record, and nothing in it is kept.
    start = markup.find("<ReferenceList>")
    if start >= 0 and (end := markup.rfind("</ReferenceList>", start)) >= 0:
        markup = markup[:start] + markup[end + len("</ReferenceList>") :]
    if not _INLINE_MARKUP.search(markup):
        return parse(markup, drop_indentation=True)
    return parse(_MATH.sub(lambda formula: _INDENT.sub("><", formula[0]), markup))


def _read_element(file: InputFile, element: Element, place: str) -> Iterator[Reading]:
    if element.tag.startswith("Delete"):
        for withdrawn in element.iterchildren("PMID"):
            try:
                yield Deletion(*_versioned_pmid(withdrawn))
            except BadRecordError as error:
                yield file.rejection(place, error, text_of(withdrawn))
        return
    parts = {element.tag: element} | _children(element)
    citation = parts.get("MedlineCitation", parts.get("BookDocument", element))
    fields = _children(citation)
    pmid, version = _versioned_pmid(fields.get("PMID"))
    data = _children(parts.get("PubmedData", parts.get("PubmedBookData")))
    yield file.found(_record(pmid, citation.get("Status", ""), fields, data), place, "PubMed", version=version)


def _children(element: Element | None) -> Children:
    """The first child with each tag. One pass costs less than a single call of lxml's `find`."""
    return {} if element is None else {child.tag: child for child in element[::-1]}


def _repeated(children: Children, tag: str) -> list[Element]:
    """All the children with a tag, which the DTD keeps next to each other."""
    found = []
    element = children.get(tag)
    while element is not None and element.tag == tag:
        found.append(element)
        element = element.getnext()
    return found


def _items(children: Children, tag: str) -> list[Element]:
    """What is in a list such as AuthorList. A slice is quicker than lxml's iterator."""
    return children[tag][:] if tag in children else []


def _versioned_pmid(element: Element | None) -> tuple[str, int]:
    if element is None or not (pmid := as_pmid(element.text or "")):
        raise BadRecordError("the record has no valid PMID")
    version = element.get("Version", "1")
    return pmid, int(version) if version.isdecimal() and len(version) < 6 else 1


def _record(pmid: str, status: str, citation: Children, data: Children) -> Record:
    book = _children(citation.get("Book"))
    article = citation if book else _children(citation.get("Article"))
    journal = _children(article.get("Journal"))
    issue = _children(journal.get("JournalIssue"))
    date_text = _date_text((book or issue).get("PubDate"))
    published, online = iso_date(date_text), _date(article.get("ArticleDate"))
    history = {date.get(b"PubStatus"): date for date in _items(data, "History")}
    ids = _identifiers(article, book, data)
    abstract, sections = joined_sections(_abstract_parts(_items(article, "Abstract")))
    original_title, book_title = text_of(article.get("VernacularTitle")), text_of(book.get("BookTitle"))
    authors, groups, affiliations = _people(_listed(article, "authors") or _listed(book, "authors"))
    return Record(
        id=pmid,
        pmid=pmid,
        title=text_of(article.get("ArticleTitle")) or original_title or book_title,
        abstract=abstract,
        year=year_of(published or online),
        kind=Kind.BOOK if book else Kind.ARTICLE,
        sections=sections,
        original_title=original_title,
        other_abstract=" ".join([joined_sections(_abstract_parts(a))[0] for a in _repeated(citation, "OtherAbstract")]),
        doi=find_doi(ids["doi"]) if "doi" in ids else "",
        pmcid=find_pmcid(ids["pmc"]) if "pmc" in ids else "",
        registry_ids=_registry_ids(article["DataBankList"]) if "DataBankList" in article else (),
        authors=authors,
        group_authors=groups,
        editors=_people(_listed(article, "editors") or _listed(book, "editors"))[0] if book else (),
        affiliations=affiliations,
        journal=text_of(journal.get("Title")),
        journal_abbreviation=text_of(
            _children(citation.get("MedlineJournalInfo")).get("MedlineTA", journal.get("ISOAbbreviation"))
        ),
        issn=text_of(journal.get("ISSN")),
        volume=text_of((book or issue).get("Volume")),
        issue=text_of(issue.get("Issue")),
        pages=_pages(_children(article.get("Pagination"))),
        book_title=book_title,
        publisher=text_of(_children(book.get("Publisher")).get("PublisherName")) if book else "",
        date_text=date_text,
        published=published,
        published_online=online,
        created=_date(history.get("entrez")),
        entered=_date(history.get("pubmed")),
        indexed=_date(history.get("medline")),
        completed=_date(citation.get("DateCompleted")),
        revised=_date(citation.get("DateRevised")),
        languages=_codes(_repeated(article, "Language")),
        publication_types=_codes(_items(article, "PublicationTypeList") or _repeated(article, "PublicationType")),
        keywords=tuple([text for words in _repeated(citation, "KeywordList") for w in words if (text := text_of(w))]),
        substances=_substances(citation),
        headings=_headings(_items(citation, "MeshHeadingList")),
        subsets=_codes(_repeated(citation, "CitationSubset")),
        citation_status=status,
        retracted="RetractionIn" in [note.get(b"RefType") for note in _items(citation, "CommentsCorrectionsList")],
    )


def _identifiers(article: Children, book: Children, data: Children) -> dict[str, str]:
    """By their type. ValidYN="N" marks one that was published in error."""
    locations = _repeated(book, "ELocationID") + _repeated(article, "ELocationID")
    ids = {id_.get(b"EIdType"): id_.text for id_ in locations if id_.text and id_.get(b"ValidYN") != "N"}
    invalid = {id_.text for id_ in locations} - set(ids.values())
    listed = _items(data, "ArticleIdList") + _items(article, "ArticleIdList")
    return ids | {id_.get(b"IdType"): id_.text for id_ in listed[::-1] if id_.text and id_.text not in invalid}


def _codes(elements: list[Element]) -> tuple[str, ...]:
    """The text of elements that never hold markup."""
    return tuple([text for element in elements if (text := element.text)])


def _date_text(date: Element | None) -> str:
    return "" if date is None else " ".join(_codes(date[:3]))


def _date(date: Element | None) -> str:
    try:
        return "" if date is None else iso_date(f"{date[0].text} {date[1].text} {date[2].text}")
    except IndexError:
        return iso_date(_date_text(date))


def _abstract_parts(abstract: Iterable[Element]) -> list[tuple[str, str]]:
    labelled = [(part.get(b"Label", "").strip(), text_of(part)) for part in abstract if part.tag == "AbstractText"]
    # A label without text heads the parts after it, and its words are kept.
    return [("", label) if not text else ("" if label == "UNLABELLED" else label, text) for label, text in labelled]


def _listed(children: Children, role: str) -> list[Element]:
    """The authors or the editors. ValidYN="N" marks a misprinted name, which stands beside the corrected one."""
    lists = [names for names in _repeated(children, "AuthorList") if names.get(b"Type", "authors") == role]
    return [author for names in lists for author in names[:] if author.get(b"ValidYN") != "N"]


def _people(authors: list[Element]) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """All their names, the names of the groups among them, and their affiliations without repeats."""
    names, groups, affiliations = [], [], []
    for author in authors:
        family = given = ""
        for part in author[:]:
            tag = part.tag
            if tag == "LastName":
                family = part.text
            elif tag in ("ForeName", "Initials"):
                given = given or part.text
            elif tag == "AffiliationInfo":
                affiliations += part[:1]
            elif tag == "CollectiveName":
                family = text_of(part)
                groups.append(family)
        if family:
            names.append(f"{family}, {given}" if given else family)
    return tuple(names), tuple(filter(None, groups)), tuple(filter(None, dict.fromkeys(map(text_of, affiliations))))


def _pages(pagination: Children) -> str:
    if "MedlinePgn" in pagination:
        return text_of(pagination["MedlinePgn"])
    return "-".join(text_of(pagination[tag]) for tag in ("StartPage", "EndPage") if tag in pagination)


def _registry_ids(banks: Element) -> tuple[str, ...]:
    named = [f"{bank.findtext('DataBankName')} {n.text}" for bank in banks for n in bank.iter("AccessionNumber")]
    return tuple(registry_numbers("; ".join(named)))


def _substances(citation: Children) -> tuple[Substance, ...]:
    substances = []
    for chemical in _items(citation, "ChemicalList"):
        if parts := chemical[:]:
            name, number = parts[-1], parts[0].text if len(parts) > 1 else None
            substances.append(Substance(name.text or "", name.get(b"UI", ""), "" if number in (None, "0") else number))
    substances += [Substance(name.text or "", name.get(b"UI", "")) for name in _items(citation, "SupplMeshList")]
    return tuple(substances)


def _headings(headings: list[Element]) -> tuple[Heading, ...]:
    read = []
    for heading in headings:
        if names := heading[:]:
            name = names.pop(0)
            qualifiers = tuple(map(_qualifier, names)) if names else ()
            read.append(Heading(name.text or "", name.get(b"UI", ""), name.get(b"MajorTopicYN") == "Y", qualifiers))
    return tuple(read)


def _qualifier(name: Element) -> Qualifier:
    return Qualifier(name.text or "", name.get(b"UI", ""), name.get(b"MajorTopicYN") == "Y")
