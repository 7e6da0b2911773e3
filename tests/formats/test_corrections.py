"""Databases' own habits, and lines among records that are no record. Every record here is invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.formats.mapping import assembly
from picodex.records import Found, Rejection
from tests.formats.samples import TEXTS, TITLES, pubmed_article, pubmed_set, workbook
from tests.formats.test_exports import ris
from tests.indexer.library import index


def ovid(source):
    return f"<1. >\nVN  - Ovid Technologies\nDB  - Embase\nTI  - One\nSO  - Imagined Lung. {source}\n"


OPENALEX = "display_name,authorships.author.display_name,biblio.volume,biblio.first_page,keywords.display_name\n"

# Each file, the fields that it must give, and the id that picodex 0.1.0 gave its record.
CASES = [
    (ris("TI One", "C7 e77"), {"pages": "e77"}, "ref-06030fa1a9ac7345"),
    (ris("TI One", "SP 4", "C7 e77"), {"pages": "4"}, "ref-c10c56c90cf481c3"),
    ("Title,Art. No.\nOne,77\n", {"pages": "77"}, "ref-06030fa1a9ac7345"),
    ("@article{a, title={One}, art_number={77}}", {"pages": "77"}, "ref-06030fa1a9ac7345"),
    (ris("TI One", "A1 Ash P", "AU Birch Q"), {"authors": ("Ash, P", "Birch, Q")}, "ref-e4e41dbe42ef4284"),
    (
        ris("TI One", "AU Birch, Quin", "A1 Birch Q", "A1 Ash P"),
        {"authors": ("Birch, Quin", "Ash, P")},
        "ref-f4498ad8d993150d",
    ),
    (ris("TI One", "IS 0400001, ab1"), {"issue": ""}, "ref-d8384a6a49c1a727"),
    (ris("TI Um", "TT Trial of tea", "TT Ensayo de té"), {"other_titles": ("Ensayo de té",)}, "ref-51fc678ad5519959"),
    (ris("TI Um", "TT Ensayo de té", "TT Trial of tea"), {"original_title": "Trial of tea"}, "ref-51fc678ad5519959"),
    (
        ris("TY CPAPER", "TI One", "C3 Meet"),
        {"journal": "Meet", "publication_types": ("Conference Paper",)},
        "ref-06030fa1a9ac7345",
    ),
    (
        ris("TY THES", "TI One", "N1 Ask", "RN Ann"),
        {"publication_types": ("Thesis",), "notes": ("Ask", "Ann")},
        "ref-06030fa1a9ac7345",
    ),
    (ovid("4 (2) (pp S5-S6), 2017."), {"volume": "4", "issue": "2", "pages": "S5-S6"}, "ref-ef3226d2a77994b2"),
    (
        ovid("4 (no pagination), 2017. Article Number: e9. Date of"),
        {"volume": "4", "pages": "e9"},
        "ref-ef3226d2a77994b2",
    ),
    (ovid("Vol.4(2), 2017, pp. 5-6."), {"volume": "4", "issue": "2", "pages": "5-6"}, "ref-b107e3bfa19f8811"),
    (ovid("4 Suppl 1:S5-6, 2017 Jan."), {"volume": "4", "issue": "Suppl 1", "pages": "S5-6"}, "ref-ef3226d2a77994b2"),
    (
        "PT J\nAU Ash, P (p@example.org)\nTI One\nPS 5-6\nER\n",
        {"authors": ("Ash, P",), "pages": "5-6"},
        "ref-e473bbb48dc30b48",
    ),
    (
        "RT Journal Article\nSR 1\nA1张三,李四\nT1 茶\nIS 03\nvo 9\nOP 5-6+8\n",
        {"authors": ("张三", "李四"), "volume": "9", "issue": "03", "pages": "5-6+8"},
        "ref-07ce85caea7e5afa",
    ),
    (
        OPENALEX + "One,Pia Ash|Jo; Birch,4,5,Tea|Sleep\n",
        {"authors": ("Pia Ash", "Jo; Birch"), "volume": "4", "pages": "5", "keywords": ("Tea", "Sleep")},
        "ref-62dc370994220060",
    ),
    ("Title,Date\nOne,44197\n", {"year": 2021, "published": "2021-01-01"}, "ref-06030fa1a9ac7345"),
]


@pytest.mark.parametrize(("text", "fields", "released_id"), CASES, ids=range(len(CASES)))
def test_further_fields_are_read_and_leave_the_id_as_it_was(records, text, fields, released_id):
    """So a file that is indexed again after an upgrade updates its records, and adds none."""
    (record,) = records(text)
    assert {field: getattr(record, field) for field in fields} == fields
    assert record.id == released_id


def test_files_indexed_again_with_further_fields_add_no_record(tmp_path, monkeypatch):
    paths = [tmp_path / f"{number}.txt" for number in range(len(CASES))]
    for path, (text, *_) in zip(paths, CASES, strict=True):
        path.write_text(text.replace("One", f"Trial {path.stem}"), encoding="utf-8")
    with monkeypatch.context() as as_released:
        as_released.setattr(assembly, "corrected", lambda record, values: record)
        before = index(tmp_path / "index", *paths)
    after = index(tmp_path / "index", *paths, reread=True)
    assert (after.records, after.added, after.updated > 10) == (before.records, 0, True)


def test_records_that_differ_only_in_a_further_field_stay_two(records):
    first, second, first_again = records(OPENALEX + "Reply,Pia Ash,4,5,\nReply,Pia Ash,4,90,\nReply,Pia Ash,4,5,\n")
    assert first.id == first_again.id != second.id


@pytest.mark.parametrize("separator", [",", ".", " ", "'", "\u202f"])
def test_a_spreadsheets_separators_leave_pages_and_id_alone(records, separator):
    header = "Title;Page start;Page end\n"
    assert records(f"{header}One;1{separator}234;1{separator}240\n") == records(f"{header}One;1234;1240\n")


@given(st.permutations("0ATDX"), st.booleans(), st.sampled_from(["", "\n", "\n\n"]), st.sampled_from(["\n", "\n\n"]))
def test_endnote_tags_in_any_order_stay_with_their_record(records, order, has_type, between, line_end):
    def entry(n):
        lines = {"0": "Journal Article", "A": f"Ash{n}, P{line_end}%A Birch, Q", "T": f"Trial {n}", "D": f"201{n}"}
        return "".join(f"%{tag} {lines.get(tag, f'Text {n}')}{line_end}" for tag in order if has_type or tag != "0")

    read = [(r.title, r.authors, r.year, r.abstract) for r in records(between.join(map(entry, range(3))))]
    assert read == [(f"Trial {n}", (f"Ash{n}, P", "Birch, Q"), 2010 + n, f"Text {n}") for n in range(3)]


def test_endnote_records_need_not_share_an_order(records):
    read = records("%0 Book\n%T One\n%X First.\n\n%X Second.\n\n%A Ash, P\n%0 Book\n%T Two\n\n%T Three\n%D 2020\n")
    assert [(r.title, r.abstract, r.authors) for r in read] == [
        ("One", "First. Second.", ()),
        ("Two", "", ("Ash, P",)),
        ("Three", "", ()),
    ]


@pytest.mark.parametrize("kind", ["Dissertation/Thesis", "Dissertation/Thesis, Unpublished", "Video/ DVD"])
def test_refworks_may_open_with_any_type(records, kind):
    assert records(f"RT {kind}\nT1 One\n")[0].title == "One"


@pytest.mark.parametrize("name", ["ris", "medline", "ovid", "endnote-tagged", "web-of-science", "bibtex", "refworks"])
@pytest.mark.parametrize("row", ["Tea for sleep,2020,Ash P", "Ash P\tTea for sleep\t2020", '"Tea for sleep";"2020"'])
def test_rows_pasted_after_tagged_text_are_rejected_by_line(readings, records, name, row):
    read = readings(f"{TEXTS[name]}{row}\n{row}\n")
    first = TEXTS[name].count("\n") + 1
    assert [bad.place for bad in read if isinstance(bad, Rejection)] == [f"line {first}", f"line {first + 1}"]
    assert [found.record for found in read if isinstance(found, Found)] == records(TEXTS[name])


def test_an_abstracts_paragraph_is_no_row(records):
    paragraph = "Of 1,204 adults seen in 2018,2019, and 2020, some had IL-1,IL-6,or both."
    assert records(f"%0 Journal Article\n%T One\n%X First.\n{paragraph}\n")[0].abstract == f"First. {paragraph}"


@pytest.mark.parametrize(
    "footer",
    [["Total", 4040], ["", "", "Grand total:", 2], ["2 records"], ["Exported on 3 May 2024"], ["Page 1 of 1"], ["```"]],
    ids=range(6),
)
def test_totals_and_notices_under_a_table_are_no_records(records, footer):
    rows = [["Title", "Year", "Authors", "Volume"], *([title, 2020] for title in TITLES), footer]
    for content in (workbook(A=rows), "".join(",".join(map(str, row)) + "\n" for row in rows)):
        assert [record.title for record in records(content)] == TITLES


@pytest.mark.parametrize("title", ["Total knee replacement", "End of life care", "Count data in trials", "Summary"])
def test_a_title_that_opens_like_a_footer_is_a_record(records, title):
    assert records(f"Title,Year,Authors\n{title},,\n")[0].title == title


def test_a_remark_in_the_authors_column_is_rejected(readings):
    _, remark = readings("Authors,Title,Year\nAsh P,One,2020\nAsk Pia about the others\n")
    assert (type(remark), remark.place) == (Rejection, "line 3")


def test_what_pubmed_marks_as_invalid_is_left_out(records):
    article = (
        '<ELocationID EIdType="doi" ValidYN="Y">10.5555/right</ELocationID>'
        '<ELocationID EIdType="doi" ValidYN="N">10.5555/wrong</ELocationID><AuthorList>'
        '<Author ValidYN="N"><LastName>Asch</LastName></Author><Author><LastName>Ash</LastName></Author></AuthorList>'
    )
    (record,) = records(pubmed_set(pubmed_article(article=article)))
    assert (record.doi, record.authors) == ("10.5555/right", ("Ash",))


def test_a_pubmed_books_doi_and_editors(records):
    (record,) = records(
        "<PubmedBookArticle><BookDocument><PMID>11</PMID>"
        '<ArticleIdList><ArticleId IdType="doi">10.5555/book</ArticleId></ArticleIdList>'
        '<Book><BookTitle>Tea</BookTitle><AuthorList Type="editors"><Author><LastName>Ash</LastName></Author>'
        '</AuthorList><AuthorList Type="authors"><Author><LastName>Birch</LastName></Author></AuthorList></Book>'
        "</BookDocument></PubmedBookArticle>"
    )
    assert (record.doi, record.authors, record.editors) == ("10.5555/book", ("Birch",), ("Ash",))


def test_a_users_own_notes_field_in_json_stays_as_given(records):
    assert records('{"title": "One", "notes": "to check"}\n')[0].extra == {"notes": "to check"}
