"""Less common exports, and records whose tags are out of order. Every record here is invented."""

import json

import pytest

from picodex import convert, read_records
from picodex.formats import read
from tests.formats.test_exports import ris

LINK = "91000007 [https://www.ncbi.nlm.nih.gov/pubmed/?term=91000007]"
CHINESE = {"title": "虚构的试验", "authors": ("张三", "李四"), "abstract": "虚构的摘要。", "pages": "3-7"}
WORK = {
    "id": "https://openalex.org/W1",
    "display_name": "One",
    "ids": {"pmid": "https://pubmed.ncbi.nlm.nih.gov/91000007"},
    "authorships": [{"author": {"display_name": "Pat Ash"}}],
    "biblio": {"volume": "4", "first_page": "3", "last_page": None},
    "abstract_inverted_index": {"tea": [0, 2], "or": [1]},
}
OPENALEX = {"title": "One", "abstract": "tea or tea", "pmid": "91000007", "authors": ("Pat Ash",), "pages": "3"}


@pytest.mark.parametrize(
    "text, fields",
    [
        (ris("TI One", "DB Embase", f"ID {LINK}"), {"id": "91000007"}),
        (f"<1>\nVN  - Ovid Technologies\nDB  - Embase\nTI  - One\nPM  - {LINK}\n", {"id": "91000007"}),
        (ris("TI One", "UR https://pubmed.ncbi.nlm.nih.gov/?term=2019+tea"), {"pmid": ""}),
        (ris("TI One", "DB MEDLINE", "ID mdl-91000007"), {"id": "91000007"}),
        (ris("TI One", "A1 Anonymous.", "VO 7"), {"authors": ("Anonymous",), "volume": "7"}),
        (
            "Title,PMID,Comments\nOne,9.1000007E7,Ask\n(1 row),,\nRecords 1-1 of 1,,\n",
            {"id": "91000007", "notes": ("Ask",)},
        ),
        ("Title-题名,Author-作者,Summary-摘要,PageCount-页码\n虚构的试验,张三;李四;,虚构的摘要。,3-7\n", CHINESE),
        ("Title-题名: 虚构的试验\nAuthor-作者: 张三;李四;\nSummary-摘要: 虚构的摘要。\nPageCount-页码: 3-7\n", CHINESE),
        (
            "{Reference Type}: Thesis\n{Title}: 虚构的试验\n"
            "{Author}: 张三;李四;\n{Abstract}: 虚构的摘要。\n{Pages}: 3-7\n",
            CHINESE,
        ),
        ("key,title,authors\nrayyan-1,One,Ash P and Birch Q\n", {"authors": ("Ash, P", "Birch, Q")}),
        (json.dumps({"Title": "One", "results": ["good"], "authorships": ["mine"]}), {"title": "One"}),
        (json.dumps(WORK), OPENALEX),
        (json.dumps({"meta": {"count": 1}, "results": [WORK]}, indent=1), OPENALEX),
    ],
)
def test_fields(records, text, fields):
    (record,) = records(text)
    assert {name: getattr(record, name) for name in fields} == fields


@pytest.mark.parametrize(
    "text",
    [
        "TI  - One\nAB  - First\nPMID- 1\n\nAB  - Second\nTI  - Two\nPMID- 2\n",
        "T1 One\nRT Journal Article\nPMID 1\nAB First\n\nAB Second\nT1 Two\nPMID 2\nRT Journal Article\n",
        "%T One\n%Z PMID: 1\n%X First\n\n%X Second\n%Z PMID: 2\n%T Two\n",
    ],
)
def test_a_blank_line_parts_records_whose_tags_are_out_of_order(records, text):
    assert [(r.id, r.title, r.abstract) for r in records(text)] == [("1", "One", "First"), ("2", "Two", "Second")]


@pytest.mark.parametrize(
    "text",
    [
        ris("AU Ash, P", "PY 2020", "SP 1", "EP 4", "TI One", "T2 Imagined Lung", "UR https://www.embase.com/1"),
        ris("DB PubMed", "PY 2020", "ST One", "TI One", "ID 12"),
        ris("TI One", "DP PubMed", "L1 files/12/one.pdf"),
        "%0 Journal Article\n%T One\n%! One\n%~ PubMed\n",
        "key,title,url\nrayyan-1,One,https://www.embase.com/1\n",
        "@article{a, title={One}, url={https://www.scopus.com/1}, file={one.pdf}}",
    ],
)
def test_a_library_is_no_search_of_a_database(saved, text):
    assert [found.database for found in read(saved(text))] == [""]


@pytest.mark.parametrize("format", ["ris", "nbib", "csv"])
def test_a_registration_keeps_its_id_through_an_export(saved, tmp_path, format):
    given = {"title": "One", "kind": "registration", "registry_ids": ["EUCTR2020-000001-11-DE"]}
    convert(saved(json.dumps(given)), format, tmp_path / "export")
    assert [record.id for record in read_records(tmp_path / "export")] == given["registry_ids"]
