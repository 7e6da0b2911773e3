"""The dialects of databases and reference managers."""

from datetime import datetime

import pytest

from picodex.errors import PicodexError
from picodex.records import Found, Heading, Kind, Qualifier, Registration, Rejection
from tests.formats.samples import TEXTS, TITLES, workbook


def ris(*lines):
    return "".join(f"{line[:2]}  - {line[3:]}\n" for line in ("TY JOUR", *lines, "ER"))


ONE, TWO = ris("TI One", "PY 2019"), ris("TI Two")
OVID_SEARCH = "Database: Embase\nSearch Strategy:\n1 trial.ab,ti,kw. (5)\n2 x [mp=a, title, abstract]\n\n"


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{ONE}\ufeff{TWO}",
        f"Record #1 of 2\nProvider: A publisher\nContent: text/plain\n\n{ONE}\nRecord #2 of 2\n{TWO}",
        f"{OVID_SEARCH}1. \n{ONE}\nLink to the Ovid Full Text: https://example.org\nC1  - stray\n\n2. \n{TWO}",
        f"{ONE}Text after the end\n{TWO}More text\nN1  - stray\n",
        (ONE + TWO).replace("\n", "\n\n").replace("ER  - ", "AB  - \nER  -"),
        "TI  - One\nTY  - JOUR\nPY  - 2019\nER  - \nTI  - Two\nTY  - JOUR\nER  - \n",
        (ONE + TWO).replace("TY  - JOUR\n", ""),
        (ONE + TWO).replace("ER  - \n", ""),
        (ONE + TWO).replace("  - ", " - "),
        ONE.rstrip("\n") + TWO,
    ],
    ids="marks cochrane ovid after-end blanks late-type no-type no-end narrow joined".split(),
)
def test_ris_layouts(records, text):
    assert records(text) == records(ONE + TWO)


def test_ovid_tags_mean_the_same_as_the_usual_ones(records):
    usual = ris("TI One", "AU Placeholder, A.", "AB Text", "PY 2020", "T2 A journal")
    assert records(ris("T1 One", "A1 Placeholder A.", "N2 Text", "Y1 2020//", "JF A journal")) == records(usual)


def test_wrapped_and_repeated_values(records):
    abstract = ["AB Tumours were\nER - positive and\nCT - staged.", "AB Copyright of A journal is the property of"]
    (record,) = records(ris("TI <i>E. coli</i> at p<0.05 &amp; x>1", *abstract, "KW Heart\nHypertension, Renal"))
    assert record.title == "E. coli at p<0.05 & x>1"
    assert record.abstract == "Tumours were ER - positive and CT - staged."
    assert record.keywords == ("Heart", "Hypertension, Renal")


def test_one_bad_record_is_placed_and_the_rest_load(readings):
    first, rejected, last = readings(ONE + ris("VL 3") + TWO)
    assert (first.record.title, last.record.title) == ("One", "Two")
    assert str(rejected).endswith("export.dat, line 5: the record has no title, abstract, author or identifier")


@pytest.mark.parametrize(
    ("lines", "pmid", "database"),
    [
        (["AN CN-00000001", "C3 PUBMED 123,EMBASE 456"], "123", "CENTRAL"),
        (["DB Medline", "C5 123", "UR https://www.embase.com/search?id=L1"], "123", "Embase"),
        (["DB Scopus", "C2 123"], "123", "Scopus"),
        (["DP NLM", "AN 123", "ID 7"], "123", "PubMed"),
        (["DB Ovid MEDLINE(R) <2020>", "ID 123", "Y1 2020//"], "123", "MEDLINE"),
        (["L2 http://ovid.example/?D=medp&NEWS=N&AN=123"], "123", ""),
        (["UR https://pubmed.ncbi.nlm.nih.gov/123/"], "123", ""),
        (["DB ccm", "AN 456", "N1 Accession Number: 456. PMID: NLM123."], "123", "CINAHL"),
        (["AN MEDLINE:123"], "123", "MEDLINE"),
        (["DB Ovid MEDLINE(R)", "ID 7", "PY 2020"], "", "MEDLINE"),
        (["DB Embase", "AN 456", "L2 http://ovid.example/?D=emed18&NEWS=N&AN=456"], "", "Embase"),
        (["AN 456", "C5 456", "C2 456", "N1 Comment in: A journal. PMID: 456"], "", ""),
        (["AN WOS:000456"], "", "Web of Science"),
        (["DB CAB Abstracts <2020>"], "", "CAB Abstracts"),
    ],
)
def test_a_number_is_a_pmid_only_where_the_file_shows_it(readings, lines, pmid, database):
    (found,) = readings(ris("TI One", *lines))
    assert (found.record.pmid, found.database, found.own_id) == (pmid, database, False)
    assert found.record.id == pmid or found.record.id.startswith("ref-")


def test_records_that_share_a_title_and_doi_get_different_ids(records):
    differences = ["AU Placeholder, A.", "AU Example, B.", "SP 1", "SP 2", "AB One", "AB Two", "PY 2020", "T2 A book"]
    read = records("".join(ris("TI Introduction", "DO 10.5555/1", line) for line in differences))
    assert len({record.id for record in read}) == len(differences)


def test_bare_titles_are_told_apart_by_their_indexing(records):
    read = records("Title,MeSH,Keywords\nLetter,Asthma,\nLetter,Asthma/therapy,\nLetter,,cough\nLetter,,\n")
    assert len({record.id for record in read}) == 4


def test_digest_ids_never_change(records):
    assert records(ris("TI One", "AU Placeholder, A.", "PY 2019"))[0].id == "ref-7b763f78485618f2"


@pytest.mark.parametrize(
    ("lines", "retracted"),
    [
        (["TI RETRACTED: One"], True),
        (["TI One (Retracted article. See vol. 2)"], True),
        (["TI One", "M3 Article; Retracted Publication"], True),
        (["TI One", "N1 Journal Article\nRetracted Publication"], True),
        (["TI Retracted: One", "M3 Retraction of Publication"], False),
        (["TI Retracted nipples after surgery"], False),
    ],
)
def test_retractions(records, lines, retracted):
    assert records(ris(*lines))[0].retracted is retracted


def test_centrals_copy_of_a_registration(records):
    registration, paper = records(
        ris("TI One", "JA https://registry.example/show/NCT00000001", "M3 Trial registry record")
        + ris("TI Two", "AB Registered as NCT00000001.")
    )
    assert (registration.id, registration.kind) == ("NCT00000001", Kind.REGISTRATION)
    assert (paper.id[:4], paper.kind, paper.registry_ids) == ("ref-", Kind.ARTICLE, ("NCT00000001",))


def test_ovid_source_line_and_headings(records):
    record = records(TEXTS["ovid"])[0]
    cited = (record.journal, record.volume, record.issue, record.pages, record.published)
    assert (record.id, *cited) == ("11", "Invented Journal", "25", "1", "67-73", "2019-01")
    assert record.headings == (Heading("Asthma", major=True, qualifiers=(Qualifier("drug therapy"),)),)


def test_bibtex_as_databases_write_it(readings):
    first, second, broken, last = readings(
        '@ARTICLE{ A key,\ntitle={The {DNA} of M{\\"u}ller: 5% \\& $\\alpha$ for \\$3},\nfunding_text 1={a},\n'
        'note={a}, note={b}, author={Placeholder, A. and {Example Group} and others}, pages="1--" # "5",\n'
        "}@book{b, title={Two}}\n@article{c,\n title={Never closed,\n}\n@misc(d, title = {Four})\n"
    )
    assert first.record.title == "The DNA of Müller: 5% & α for $3"
    assert (first.record.authors, first.record.pages) == (("Placeholder, A.", "Example Group"), "1-5")
    assert (second.record.kind, broken.place, last.record.title) == (Kind.BOOK, "line 6", "Four")


GROUP, INSTITUTE = "Heart and Lung Study Group", "Invented Heart, Lung, and Blood Institute"


@pytest.mark.parametrize(
    ("given", "names", "groups"),
    [
        (f"Doe, J and {{{GROUP}}} and Roe K and others", ["Doe, J", GROUP, "Roe, K"], [GROUP]),
        ("{Heart and\n  Lung Study Group}", [GROUP], [GROUP]),
        (f"{{{INSTITUTE}}}", [INSTITUTE], [INSTITUTE]),
        (f"{{{GROUP}}} and {{Invented Trial UK}}", [GROUP, "Invented Trial UK"], [GROUP, "Invented Trial UK"]),
        ("{Doe and Daughters}, Ltd and {van Roe}, K", ["Doe and Daughters, Ltd", "van Roe, K"], []),
        ('{\\"O}z, A and Ko{\\c{c}}, B', ["Öz, A", "Koç, B"], []),
        ("{Doe, J and Roe, K}", ["Doe, J", "Roe, K"], []),
    ],
)
def test_braces_keep_a_bibtex_name_whole(records, given, names, groups):
    (book,) = records(f"@book{{a, title={{Invented}}, author={{{given}}}, editor={{{given}}}}}")
    assert (list(book.authors), list(book.editors), list(book.group_authors)) == (names, names, groups)


def test_a_bibtex_group_leaves_the_id_that_indexes_hold(records):
    (record,) = records(f"@article{{a,title={{Invented trial}},year=2020,author={{Doe, J and {{{GROUP}}}}}}}")
    assert record.id == "ref-7ba5e3e9c50cbbe2"


@pytest.mark.parametrize(
    "text",
    [
        "Title;Year;Abstract\nOne;2019;a, b, c, d\n",
        "sep=;\nTITLE ; year;ABSTRACT\nOne;2019.0;a, b, c, d\n",
        'SEARCH QUERY,x:ti\n-----\n\nTitle,Year,Abstract\nOne,="2019","a, b, c, d"\n,,\n',
        "Title,My search\nExported,today\nArticle Title\tPublication_Year\tAbstract Note\nOne\t2019\ta, b, c, d\n",
        'Title,Year,Abstract\nOne, 2019, "a, b, c, d",\nTitle,Year,Abstract\n',
        workbook(
            About=[["Notes"]], Results=[["My search"], [], ["Title", "Year", "Abstract"], ["One", 2019, "a, b, c, d"]]
        ),
    ],
    ids=range(6),
)
def test_tables_as_spreadsheets_save_them(records, text):
    assert records(text) == records('Title,Year,Abstract\nOne,2019,"a, b, c, d"\n')


def test_every_sheet_is_read_with_its_dates_and_numbers(readings):
    header = ["Title", "Publication Date", "PMID"]
    first, second = readings(workbook(A=[header, ["One", datetime(2019, 3, 7), 123.0]], B=[header, ["Two"]]))
    assert (first.record.id, first.record.published, second.place) == ("123", "2019-03-07", "sheet B, row 2")


@pytest.mark.parametrize(("cell", "pmid"), [("12,345,678", "12345678"), ("1.2345678E+07", "12345678"), ("1.2E+07", "")])
def test_formatted_pmids(records, cell, pmid):
    assert records(f"Title;PMID\nOne;{cell}\n")[0].pmid == pmid


@pytest.mark.parametrize(
    "header",
    [
        "Document Title,Authors,Publication Year,Publication Title,DOI",
        "Item Title,Authors,Publication Year,Publication Title,Item DOI",
        "Title,Author/s,Date Published,Source Title,DOI",
        "Title,Authors,PubYear,Source title/Anthology title,DOI",
        "Article Title,Author Full Names,Publication Year,Source Title,DOI Link",
        "Title,Authors,pubdate,pubtitle,digitalObjectIdentifier",
        "TI,AU,YR,JN,DO,ORN",
        "TI,AU,PY,SO,DI",
    ],
)
def test_column_names(records, header):
    (record,) = records(f"{header}\nOne,Placeholder A,2019,A journal,https://doi.org/10.5555/A\n")
    read = (record.title, record.authors, record.year, record.journal, record.doi)
    assert read == ("One", ("Placeholder, A",), 2019, "A journal", "10.5555/a")


def test_stray_quotation_marks_lose_no_row(readings):
    read = readings('Title,Year\n"Open,2019\nTwo,2020\n"Nice" trial,2021\nToo,many,cells\nLast,2022\n')
    assert [found.record.year for found in read if isinstance(found, Found)] == [2019, 2020, 2021, 2022]
    assert [bad.place for bad in read if isinstance(bad, Rejection)] == ["line 5"]


def test_web_of_science_does_not_quote(records):
    assert records(TEXTS["tsv"].replace(TITLES[0], '"Open'))[0].title == '"Open'


def test_papers_with_a_trial_number_column_stay_papers(records):
    read = records("Title,Authors,NCT Number\nOne,Placeholder A,NCT00000001\nTwo,Example B,NCT00000001\n")
    assert len({record.id for record in read}) == 2
    assert {(record.kind, record.registry_ids) for record in read} == {(Kind.ARTICLE, ("NCT00000001",))}


def test_registries(readings):
    api, table, ictrp, european = (
        readings(TEXTS[n])[0] for n in ("ctgov-json", "ctgov-csv", "ictrp-xml", "eu-register")
    )
    assert [(found.record.id, found.database) for found in (api, table, ictrp)] == [
        ("NCT00000001", "ClinicalTrials.gov"),
        ("NCT00000001", "ClinicalTrials.gov"),
        ("ChiCTR2100000001", "WHO ICTRP"),
    ]
    assert european.record.id == "EUCTR2019-000000-01"
    assert api.record.registration == Registration(
        conditions=("Hypertension",),
        interventions=("Atenolol", "Placebo"),
        outcomes=("Heart rate",),
        eligibility="No asthma",
        design="randomized",
        phase="phase 3",
        status="not yet recruiting",
        sex="female",
        min_age=0.5,
    )
    assert api.record.abstract == (
        "SUMMARY: Pressure > 140. CONDITIONS: Hypertension. INTERVENTIONS: Atenolol; Placebo. "
        "OUTCOMES: Heart rate. DESIGN: randomized."
    )
    assert table.record.registration == Registration(("Asthma", "Cough"), ("Budesonide",))
    assert ictrp.record.registration == Registration(("Asthma", "Cough"), sex="male", enrollment=110)


@pytest.mark.parametrize(
    ("table", "number"),
    [
        ("ISRCTN,Title,DOI,Overall study start date\n00000001,One,10.1186/ISRCTN00000001,01/02/2019", "ISRCTN00000001"),
        ("TRIAL ID,ACTRN,STUDY TITLE,START DATE\n77,12600000000001,One,2019-02-01", "ACTRN12600000000001"),
        ("Trial number,Title of the trial,Start date\n2023-500000-11-00,One,01/02/2019", "CTIS2023-500000-11-00"),
        ("TrialID,Public title,Source Register,Date enrollement\nPER-001-19,One,REPEC,01/02/2019", "PER-001-19"),
    ],
)
def test_other_registries_tables(records, table, number):
    (record,) = records(table)
    assert (record.id, record.kind, record.year) == (number, Kind.REGISTRATION, 2019)


def test_papers_with_only_a_year_and_a_trial_number_stay_papers(records):
    read = records("Title,Year,Trial ID\nMain results,2019,NCT00000001\nFollow-up,2021,NCT00000001\n")
    assert len({record.id for record in read}) == 2


@pytest.mark.parametrize("first", ["ris", "medline", "endnote-tagged", "bibtex", "ovid", "csv", "pubmed-xml"])
@pytest.mark.parametrize("second", ["ris", "endnote-tagged", "bibtex", "jsonl", "pubmed-xml", "csv"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_joined_formats_never_lose_the_second_unnoticed(records, failure, first, second, gap):
    start = TEXTS[first].rstrip() + gap
    if first == second:
        assert len(records(start + TEXTS[second])) == 4
    else:
        before, message = failure(start + TEXTS[second])
        assert [found.record for found in before] == records(TEXTS[first])
        assert f"changes its format at line {len(start.splitlines()) + 1};" in message


@pytest.mark.parametrize("outer", TEXTS)
def test_no_format_hides_amid_another(readings, outer):
    """Either the user is told, or every record is read as it would be alone."""
    alone = {name: [found.record for found in readings(text)] for name, text in TEXTS.items()}
    for inner in TEXTS:
        try:
            found = readings(TEXTS[outer] + TEXTS[inner] + TEXTS[outer])
        except PicodexError:
            assert inner != outer
        else:
            # A field for each row cannot be told from the notices or the rows of another table.
            is_doubtful = {outer, inner} in ({"csv-by-row", table} for table in ("csv", "tsv", "ctgov-csv"))
            if all(isinstance(reading, Found) for reading in found) and not is_doubtful:
                assert [reading.record for reading in found] == alone[outer] + alone[inner] + alone[outer], inner


@pytest.mark.parametrize(
    "start", [TEXTS["ris"].rstrip(), TEXTS["ris"].replace("ER  -", "N1  -"), TEXTS["csv"]], ids=range(3)
)
@pytest.mark.parametrize("table", ["Title\tYear\nA\t2020\n", "Titel;Notiz\nA;B\n", "Title\nA\n"])
def test_a_pasted_table_is_noticed(failure, start, table):
    before, message = failure(start + table)
    assert ([found.record.title for found in before], "changes its format" in message) == (TITLES, True)


def test_a_short_table_is_not_taken_for_notices_above_a_wider_one(failure):
    before, message = failure("Title,Year\nA,2020\nTitle;Year;Journal\nB;2021;Invented\n")
    assert ([found.record.title for found in before], "line 3" in message) == (["A"], True)


def test_a_joined_table_is_read_by_its_own_header(records):
    joined = records("Title,Journal\nA trial,Invented\nJournal,Year,Title\nImagined,2020,Another\n")
    assert [(record.title, record.journal) for record in joined] == [("A trial", "Invented"), ("Another", "Imagined")]


@pytest.mark.parametrize(
    "name", ["ovid", "ovid-labelled", "endnote-tagged", "refworks", "cochrane-text", "eu-register"]
)
def test_a_cut_shows_against_the_earlier_records(records, failure, name):
    text = TEXTS[name] * 3
    before, message = failure(text[: text.rindex(TITLES[1]) + 4])
    assert (len(before), "cut off" in message) == (5, True)
    assert len(records(text.rstrip())) == 6


def test_a_cell_of_authors_can_have_both_line_breaks_and_semicolons(records):
    (record,) = records('Title,Authors\nOne,"Placeholder, A; Example, B;\nOther, C"\n')
    assert record.authors == ("Placeholder, A", "Example, B", "Other, C")


def test_long_tags_are_no_part_of_the_title(records):
    (record,) = records(ris("T1 One\nDESCRIPTORS  - *Memory; Recall\nPMCID  - PMC1"))
    assert (record.title, record.keywords) == ("One", ("*Memory", "Recall"))


def test_ris_from_clinicaltrials_gov_is_a_registration(readings):
    (found,) = readings(
        ris("DP National Library of Medicine (US)", "AN NCT00000001", "SF ClinicalTrials.gov", "TI One")
    )
    assert (found.record.id, found.record.kind, found.database) == (
        "NCT00000001",
        Kind.REGISTRATION,
        "ClinicalTrials.gov",
    )


def test_padding_is_no_part_of_a_value(records):
    assert records(ris("TI One\0", "PY 2019") + 9 * TWO) == records(ONE + 9 * TWO)


def test_a_table_after_many_fields_by_row_is_noticed(failure):
    before, message = failure(TEXTS["csv-by-row"] * 10 + TEXTS["csv"])
    assert (len(before), "changes its format at line 81" in message) == (20, True)


LAYOUTS = {
    "endnote": "%0 Journal Article\n%T Trial {}\n%X Text.{}\n%D 2020\n\n",
    "refworks": "RT Journal Article\nT1 Trial {}\nAB Text.{}\nYR 2020\n\n",
    "ris without ends": "TY  - JOUR\nTI  - Trial {}\nAB  - Text.{}\nPY  - 2020\n\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("line", ["TITLE:", "Scientific title", "title, abstract, and full text."])
def test_an_abstract_may_name_columns(records, layout, line):
    text = "".join(LAYOUTS[layout].format(n, f"\n{line}\nMore.") for n in range(3))
    assert [record.title for record in records(text)] == ["Trial 0", "Trial 1", "Trial 2"]


@pytest.mark.parametrize(
    "text",
    [
        "Fields searched: Keywords, Title, Abstract\n\nTY  - JOUR\nTI  - A\nER  - \nTY  - JOUR\nTI  - B\nER  - \n",
        "Key,Title,Abstract\n1,A,x\nPMID-123,B,\n",
        "Journal,Title,Year\nInvented,A,2020\n@Home (invented),B,2020\n",
        'meta\tTitle\n{"a":1}\tA\n{"a":2}\tB\n',
    ],
)
def test_what_only_resembles_another_format_is_read(records, text):
    assert [record.title for record in records(text)] == ["A", "B"]
