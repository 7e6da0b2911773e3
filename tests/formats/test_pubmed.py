"""PubMed's XML and text, and PubMed Central's JATS."""

import pytest

from picodex.formats import NoRecordsError
from picodex.records import Deletion, Found, Heading, Kind, Qualifier, Record, Section, Substance
from tests.formats.samples import TEXTS, pubmed_article, pubmed_set

FULL_XML = """<PubmedArticleSet><PubmedArticle><MedlineCitation Status="MEDLINE"><PMID Version="1">11</PMID>
<DateCompleted><Year>2019</Year><Month>06</Month><Day>01</Day></DateCompleted>
<DateRevised><Year>2020</Year><Month>07</Month><Day>02</Day></DateRevised>
<Article><Journal><ISSN>0000-0019</ISSN><JournalIssue><Volume>5</Volume><Issue>2</Issue>
<PubDate><Year>2019</Year><Month>Mar</Month></PubDate></JournalIssue><Title>Invented journal</Title></Journal>
<ArticleTitle>[A trial].</ArticleTitle><Pagination><MedlinePgn>10-9</MedlinePgn></Pagination>
<ELocationID EIdType="doi">10.5555/ABC</ELocationID>
<Abstract><AbstractText Label="AIM">To test.</AbstractText><AbstractText Label="RESULTS">None.</AbstractText>
<CopyrightInformation>Copyright</CopyrightInformation></Abstract>
<AuthorList><Author><LastName>Placeholder</LastName><ForeName>Ann B</ForeName><Initials>AB</Initials>
<AffiliationInfo><Affiliation>Nowhere</Affiliation></AffiliationInfo></Author>
<Author><CollectiveName>Example Group</CollectiveName></Author></AuthorList>
<Language>fre</Language><Language>eng</Language>
<DataBankList><DataBank><DataBankName>EudraCT</DataBankName><AccessionNumberList>
<AccessionNumber>2015-000000-01</AccessionNumber></AccessionNumberList></DataBank></DataBankList>
<PublicationTypeList><PublicationType>Randomized Controlled Trial</PublicationType></PublicationTypeList>
<VernacularTitle>Un essai.</VernacularTitle>
<ArticleDate><Year>2019</Year><Month>01</Month><Day>05</Day></ArticleDate></Article>
<MedlineJournalInfo><MedlineTA>Invent J</MedlineTA></MedlineJournalInfo>
<ChemicalList><Chemical><RegistryNumber>50VV3VW0TI</RegistryNumber><NameOfSubstance>Atenolol</NameOfSubstance>
</Chemical></ChemicalList><CitationSubset>IM</CitationSubset>
<CommentsCorrectionsList><CommentsCorrections RefType="RetractionIn"><PMID>99</PMID></CommentsCorrections>
</CommentsCorrectionsList>
<MeshHeadingList><MeshHeading><DescriptorName MajorTopicYN="Y">Hypertension</DescriptorName>
<QualifierName MajorTopicYN="N">drug therapy</QualifierName><QualifierName MajorTopicYN="Y">prevention &amp; control
</QualifierName></MeshHeading></MeshHeadingList>
<OtherAbstract><AbstractText>Essayer.</AbstractText></OtherAbstract>
<KeywordList><Keyword>pulse</Keyword></KeywordList></MedlineCitation><PubmedData><History>
<PubMedPubDate PubStatus="entrez"><Year>2019</Year><Month>1</Month><Day>6</Day><Hour>6</Hour></PubMedPubDate>
<PubMedPubDate PubStatus="pubmed"><Year>2019</Year><Month>1</Month><Day>7</Day></PubMedPubDate>
<PubMedPubDate PubStatus="medline"><Year>2019</Year><Month>6</Month><Day>2</Day></PubMedPubDate></History>
<ArticleIdList><ArticleId IdType="pmc">PMC1</ArticleId></ArticleIdList></PubmedData></PubmedArticle></PubmedArticleSet>
""".replace("control\n", "control")

FULL_TEXT = """PMID- 11
OWN - NLM
STAT- MEDLINE
DCOM- 20190601
LR  - 20200702
IS  - 0000-0019 (Print)
VI  - 5
IP  - 2
DP  - 2019 Mar
TI  - [A trial].
PG  - 10-9
LID - 10.1000/other [pii]
LID - 10.5555/ABC [doi]
AB  - AIM: To test. RESULTS:
      None.
FAU - Placeholder, Ann B
AU  - Placeholder AB
AD  - Nowhere
CN  - Example Group
LA  - fre
LA  - eng
SI  - EudraCT/2015-000000-01
PT  - Randomized Controlled Trial
TT  - Un essai.
DEP - 20190105
TA  - Invent J
JT  - Invented journal
RN  - 50VV3VW0TI (Atenolol)
SB  - IM
RIN - Invent J. 2020. PMID: 99
MH  - *Hypertension/drug therapy/*prevention &
      control
PMC - PMC1
OAB - Essayer.
OT  - pulse
EDAT- 2019/01/07 06:00
MHDA- 2019/06/02 06:00
CRDT- 2019/01/06 06:00
"""

FULL_RECORD = Record(
    id="11",
    pmid="11",
    title="[A trial].",
    abstract="AIM: To test. RESULTS: None.",
    year=2019,
    sections=(Section("AIM", 5, 13), Section("RESULTS", 23, 28)),
    original_title="Un essai.",
    other_abstract="Essayer.",
    doi="10.5555/abc",
    pmcid="PMC1",
    registry_ids=("EUCTR2015-000000-01",),
    authors=("Placeholder, Ann B", "Example Group"),
    group_authors=("Example Group",),
    affiliations=("Nowhere",),
    journal="Invented journal",
    journal_abbreviation="Invent J",
    issn="0000-0019",
    volume="5",
    issue="2",
    pages="10-9",
    date_text="2019 Mar",
    published="2019-03",
    published_online="2019-01-05",
    created="2019-01-06",
    entered="2019-01-07",
    indexed="2019-06-02",
    completed="2019-06-01",
    revised="2020-07-02",
    languages=("fre", "eng"),
    publication_types=("Randomized Controlled Trial",),
    keywords=("pulse",),
    substances=(Substance("Atenolol", registry_number="50VV3VW0TI"),),
    headings=(
        Heading("Hypertension", "", True, (Qualifier("drug therapy"), Qualifier("prevention & control", major=True))),
    ),
    subsets=("IM",),
    citation_status="MEDLINE",
    retracted=True,
)


@pytest.mark.parametrize("content", [FULL_XML, FULL_TEXT], ids=["xml", "text"])
def test_xml_and_text_give_every_field_alike(readings, content):
    """The text has a heading that is wrapped, starred, and has two qualifiers."""
    assert readings(content) == [Found(FULL_RECORD, "line 1", "PubMed")]


def test_deletions_and_versions(readings):
    deletions = '<DeleteCitation><PMID Version="1">7</PMID><PMID Version="2">8</PMID></DeleteCitation>'
    newer, older, *deleted = readings(pubmed_set(pubmed_article(version=2), pubmed_article(), deletions))
    assert [(found.record.id, found.version) for found in (newer, older)] == [("11", 2), ("11", 1)]
    assert deleted == [Deletion("7"), Deletion("8", 2)]
    assert readings(pubmed_set(deletions)) == deleted


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("The <i>TERT</i> gene and CO<sub>2</sub> levels", "The TERT gene and CO2 levels"),
        ("<i>Escherichia</i> <i>coli</i>", "Escherichia coli"),
        ("At <mml:math>\n <mml:mi>p</mml:mi>\n <mml:mn>1</mml:mn>\n</mml:math> or <new>more</new>", "At p1 or more"),
        ("A&ndash;B &amp; C & D&#x1A;", "A–B & C & D"),
        ("<![CDATA[a < b]]><!-- note -->", "a < b"),
    ],
)
def test_markup_inside_text(records, markup, text):
    abstract = f"<Abstract><AbstractText>{markup}</AbstractText></Abstract>"
    (record,) = records(pubmed_set(pubmed_article(title=markup, article=abstract)))
    assert record.title == record.abstract == text


@pytest.mark.parametrize(
    ("text", "published"),
    [
        ("Summer 1998", "1998-07"),
        ("1998 Dec-1999 Jan", "1998-12"),
        ("1979-1980", "1979"),
        ("1978 Jul 7-21", "1978-07-07"),
    ],
)
def test_free_text_dates(records, text, published):
    (record,) = records(pubmed_set(pubmed_article(date=f"<MedlineDate>{text}</MedlineDate>")))
    assert (record.year, record.published, record.date_text) == (int(published[:4]), published, text)


def test_cited_papers_identifiers_are_not_taken(records):
    ids = '<ArticleIdList><ArticleId IdType="doi">10.5555/cited</ArticleId></ArticleIdList>'
    lists = [f"<ReferenceList{attribute}><Reference>{ids}</Reference></ReferenceList>" for attribute in ("", ' x="y"')]
    read = records(pubmed_set(*(pubmed_article(data=references) for references in lists)))
    assert [(record.pmid, record.doi) for record in read] == [("11", "")] * 2


@pytest.mark.parametrize("renamed", ["ArticleTitle", "Article", "Article|MedlineCitation"])
def test_a_new_layout_fails_and_yields_nothing(failure, readings, renamed):
    text = TEXTS["pubmed-xml"].replace("Abstract>", "Summary>")
    for tag in renamed.split("|"):
        text = text.replace(f"{tag}>", f"{tag}2>").replace(f"<{tag} ", f"<{tag}2 ")
    assert failure(text)[0] == []
    with pytest.raises(Exception, match=r"export\.dat") as raised:
        readings(text)
    assert raised.type is not NoRecordsError


def test_the_dtd_is_never_read(records, tmp_path):
    dtd = tmp_path / "broken.dtd"
    dtd.write_text("This is not a DTD <<<")
    assert records(pubmed_set(pubmed_article(), prolog=f'<!DOCTYPE PubmedArticleSet SYSTEM "{dtd.as_uri()}">'))


@pytest.mark.parametrize(
    "bad", [pubmed_article(title="<i>Open"), pubmed_article(pmid="none"), pubmed_article()[:150] + "\n"], ids=range(3)
)
def test_a_bad_record_costs_only_itself(readings, bad):
    first, rejected, last = readings(pubmed_set(pubmed_article("1"), bad, pubmed_article("3")))
    assert (first.record.id, rejected.place, last.record.id) == ("1", "line 13", "3")


def test_a_commented_record_is_not_read(records):
    assert len(records(pubmed_set(f"<!-- {pubmed_article()} -->", pubmed_article()))) == 1


def test_books(records):
    (whole,) = records(
        "<PubmedBookArticle><BookDocument><PMID>5</PMID><Book><BookTitle>A <i>book</i></BookTitle>"
        "<PubDate><Year>2001</Year></PubDate></Book></BookDocument></PubmedBookArticle>"
    )
    (chapter,) = records("PMID- 6\nDP  - 2024\nTI  - A chapter\nBTI - A book\nAB  - Start" + "\n      AB - more" * 500)
    assert (whole.kind, whole.title, whole.year) == (Kind.BOOK, "A book", 2001)
    assert (chapter.kind, chapter.title, chapter.book_title) == (Kind.BOOK, "A chapter", "A book")
    assert chapter.abstract == "Start" + " AB - more" * 500


def test_an_untitled_record_keeps_its_place(records):
    original = pubmed_article("2", "", "<VernacularTitle>Un essai</VernacularTitle>")
    assert [record.title for record in records(pubmed_set(pubmed_article("1", ""), original))] == ["", "Un essai"]


def test_medline_text_without_pmids(readings):
    read = readings("OWN - ERIC\nTI  - One\nOID - EJ1\n\nOWN - ERIC\nTI  - Two\n")
    assert [(found.record.title, found.database) for found in read] == [("One", "ERIC"), ("Two", "ERIC")]


def test_jats_needs_no_optional_part(records, readings):
    plain = records(TEXTS["jats"])
    assert (plain[0].abstract, plain[0].full_text) == ("Aim: To test.", "Methods\n\nOne.")
    assert records(TEXTS["jats"].replace("<front>", "<processing-meta/><front>")) == plain
    assert records(TEXTS["jats"].replace("<article>", '<article xmlns="urn:jats" xlink:href="x">')) == plain
    assert "no title" in readings(TEXTS["jats"].replace("<article>", "<article/><article>", 1))[0].reason
