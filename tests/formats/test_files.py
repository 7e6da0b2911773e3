"""What holds for every format: recognition, encodings, packing, limits and folders."""

import csv
import gzip
import io
import json
import re
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.api.export import read_records
from picodex.errors import PicodexError, UsageError
from picodex.formats import NoRecordsError, input_files, read
from picodex.formats.decoding import decode
from picodex.records import Deletion, Found, Rejection
from tests.formats.samples import FILES, TEXTS, TITLES, YEARS, old_workbook, pubmed_article, pubmed_set, zipped

SAVINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian without a mark": lambda text: text.encode("utf-16-be"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip in a mac's zip": lambda text: zipped({"a.gz": gzip.compress(text.encode()), "__MACOSX/._a.gz": b"\0\5"}),
}


@pytest.mark.parametrize("name", FILES)
def test_format_is_told_by_content(records, name):
    assert [(record.title, record.year) for record in records(FILES[name])] == list(zip(TITLES, YEARS, strict=True))


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_as_people_save_them(records, saving):
    for text in TEXTS.values():
        assert records(SAVINGS[saving](text)) == records(text)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("offset", [2**19 - 1, 2**19, 2**19 + 1])
def test_first_accent_far_into_a_file(records, encoding, offset):
    start = "TY  - JOUR\nN1  - ".ljust(offset - len("\nTI  - Z"), "x")
    assert records(f"{start}\nTI  - Zürich\nER  - \n".encode(encoding))[0].title == "Zürich"


@pytest.mark.parametrize("damage", [b"\xff", b"\xc3", b"\x92"])
def test_a_damaged_byte_names_its_line_after_the_records_before_it(failure, damage):
    sound = "TY  - JOUR\r\nTI  - Zürich\r\nER  - \r\n".encode() * 300
    before, message = failure(sound + b"TY  - JOUR\nTI  - a" + damage + b"b\nER  - \n")
    assert [found.record.title for found in before] == ["Zürich"] * 300
    assert "line 902" in message
    assert "--encoding" in message


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")), st.integers(0, 300), st.integers(1, 5))
def test_valid_utf8_is_never_misread(text, padding, copies):
    text = "TI  - " + "x" * padding + text * copies**3
    assert "".join(decode(iter([text.encode()[:200], text.encode()[200:] + b"\n"]))) == text + "\n"


@pytest.mark.parametrize(
    ("page", "first", "late"), [("cp1252", "Zürich", "É–A"), ("gbk", "高血压患者的随机对照试验", "医学")]
)
def test_a_code_page_holds_where_its_bytes_happen_to_be_utf8(records, page, first, late):
    text = "".join(f"TY  - JOUR\nTI  - {title}\nN1  - {'x' * 70_000}\nER  - \n" for title in (first, late))
    assert [record.title for record in records(text.encode(page))] == [first, late]


CODE_PAGES = {
    "cp1250": "Skuteczność leczenia nadciśnienia tętniczego u osób w podeszłym wieku",
    "cp1251": "Рандомизированное исследование лечения артериальной гипертензии",
    "cp1253": "Τυχαιοποιημένη μελέτη της θεραπείας της υπέρτασης",
    "cp1254": "Yaşlı hastalarda hipertansiyon tedavisinin etkinliği: çift kör çalışma",
    "cp1255": "מחקר אקראי על טיפול ביתר לחץ דם",
    "cp1256": "دراسة عشوائية لعلاج ارتفاع ضغط الدم",
    "cp1257": "Arterinės hipertenzijos gydymo veiksmingumas vyresnių žmonių grupėje",
    "cp874": "การศึกษาแบบสุ่มของการรักษาความดันโลหิตสูง",
    "cp932": "高血圧患者におけるランダム化比較試験",
    "cp949": "고혈압 환자의 무작위 대조 시험 연구",
    "cp950": "高血壓患者的隨機對照試驗研究",
    "gbk": "高血压患者的随机对照试验研究",
}


@pytest.mark.parametrize("page", CODE_PAGES)
def test_windows_code_pages(records, page):
    assert records(f"TY  - JOUR\nTI  - {CODE_PAGES[page]}\nER  - \n".encode(page))[0].title == CODE_PAGES[page]


@pytest.mark.parametrize("page", sorted(CODE_PAGES.keys() - {"cp1250", "cp1254", "cp1257"}))
def test_another_script_amid_english(records, page):
    text = f"TY  - JOUR\nTI  - {CODE_PAGES[page]}\nAB  - {'We randomised adults with hypertension. ' * 200}\nER  - \n"
    assert records(text.encode(page))[0].title == CODE_PAGES[page]


def test_a_stated_encoding_settles_what_the_text_cannot(saved):
    path = saved(TEXTS["ris"].replace("Placeholder", "Płaceholder").encode("cp1250"))
    assert next(read_records(path, encoding="cp1250")).authors == ("Płaceholder, A",)
    with pytest.raises(PicodexError, match="line 1: the text is not in utf-16"):
        list(read(path, encoding="utf-16"))
    for name in ("cp0", "hex", "idna"):
        with pytest.raises(UsageError, match="not a text encoding"):
            list(read(path, encoding=name))


@pytest.mark.parametrize("layout", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_tar_is_not_read_as_text(failure, layout):
    packed, member = io.BytesIO(), tarfile.TarInfo("a.nbib")
    member.size = len(FILES["medline"])
    with tarfile.open(fileobj=packed, mode="w:gz", format=layout) as archive:
        archive.addfile(member, io.BytesIO(FILES["medline"]))
    assert "tar archive" in failure(packed.getvalue())[1]


@pytest.mark.parametrize("name", ["medline", "ris", "ovid", "endnote-tagged", "web-of-science", "cochrane-text"])
def test_no_break_spaces_hide_no_tag(records, name):
    assert records(TEXTS[name].replace(" ", "\xa0")) == records(TEXTS[name])


def test_separate_accents_give_the_same_record(records):
    assert records(TEXTS["ris"].replace("ü", "u\u0308")) == records(TEXTS["ris"])


@pytest.mark.parametrize(
    "name", ["pubmed-xml", "medline", "ris", "web-of-science", "bibtex", "csv", "jsonl", "ctgov-json", "endnote-xml"]
)
def test_cut_off_file_fails_after_its_whole_records(failure, name):
    before, message = failure(TEXTS[name][: TEXTS[name].index(TITLES[1]) + 4])
    assert [reading.record.title for reading in before] == TITLES[:1]
    assert "cut off" in message


def test_xml_cut_between_records(failure):
    before, message = failure(TEXTS["pubmed-xml"].removesuffix("</PubmedArticleSet>\n"))
    assert (len(before), "cut off" in message) == (2, True)


@pytest.mark.parametrize("count", [20, 2000])
def test_cut_off_gzip_keeps_what_came_before(failure, count):
    packed = gzip.compress(pubmed_set(*(pubmed_article(n + 1, f"Trial {n**5}") for n in range(count))).encode())
    before, message = failure(packed[: len(packed) * 9 // 10])
    assert count * 0.6 < len(before) < count
    assert all(isinstance(reading, Found) for reading in before)
    assert "cut off" in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \r\n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (b"%PDF-1.7\n\x00\xff\xfe", "no format"),
        (b"a,b\n1,2\n", "Title column"),
        (b"<!DOCTYPE html><html><body>Sign in</body></html>", "<html>"),
        (b"<eFetchResult><ERROR>Busy</ERROR></eFetchResult>", "<eFetchResult>"),
        (FILES["zip"][:-30], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "not an Excel workbook"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "office document"),
        (zipped({"a.ris": TEXTS["ris"]}, zipfile.ZIP_BZIP2), "unusual compression"),
    ],
    ids=range(11),
)
def test_bad_file_names_its_cause(failure, content, cause):
    assert cause in failure(content)[1]


@pytest.mark.parametrize(
    "content", [pubmed_set(), "<PubmedArticleSet/>", '{"studies": [], "nextPageToken": "a"}', "[]", "Title,Year\n"]
)
def test_empty_result_is_told_from_a_bad_file(readings, content):
    with pytest.raises(NoRecordsError):
        readings(content)


def test_bad_member_does_not_hide_the_others(failure):
    before, message = failure(zipped({"a.txt": "Notes", "b.ris": TEXTS["ris"], "README.md": "Hello"}))
    assert len(before) == 2
    assert "export.dat/a.txt" in message


@pytest.mark.parametrize("size", [2_100_000, 17_000_000])
@pytest.mark.parametrize("name", ["pubmed-xml", "medline", "ris", "bibtex", "jsonl"])
def test_oversized_record_is_rejected_and_the_next_is_kept(readings, name, size):
    rejected, *_, kept = readings(TEXTS[name].replace(TITLES[0], "long " * (size // 5)))
    assert "2 MB" in rejected.reason
    assert kept.record.title == TITLES[1]


def test_cells_that_share_one_long_text_are_a_bomb_too(failure):
    assert "250 times" in failure(old_workbook([["Title", "Padding"], *[["A", "x" * 30_000]] * 1000]))[1]


def test_packing_bombs_are_refused(failure):
    padding = b"<PubmedArticleSet>" + b" " * 30_000_000
    assert "250 times" in failure(gzip.compress(padding))[1]
    assert "250 times" in failure(zipped({"a.xml": padding}))[1]
    nested = b"Title\nA trial\n"
    for _ in range(5):
        nested = zipped({"inner.zip": nested})
    assert "levels deep" in failure(nested)[1]


@pytest.mark.parametrize("entity", ['"ha ha"', 'SYSTEM "secret.txt"'])
def test_xml_entities_are_refused(failure, entity):
    prolog = f"<!DOCTYPE PubmedArticleSet [<!ENTITY a {entity}><!ENTITY b '&a;&a;'>]>"
    before, message = failure(pubmed_set(pubmed_article(title="&b;"), prolog=prolog))
    assert (before, "entities" in message) == ([], True)


def test_deep_nesting_is_rejected(readings):
    deep_xml = pubmed_set(pubmed_article(title="<i>" * 5000 + "</i>" * 5000), pubmed_article())
    lines = [f'{{"title": "A", "x": {"[" * depth}{"]" * depth}}}\n' for depth in (100, 100_000, 1)]
    assert [type(reading) for reading in readings(deep_xml)] == [Rejection, Found]
    assert [type(reading) for reading in readings("".join(lines))] == [Rejection, Rejection, Found]


def test_progress_counts_the_files_own_bytes(saved):
    path, totals = saved(FILES["gzip"]), []
    list(read(path, totals.append))
    assert totals[-1] == path.stat().st_size


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILES["xlsx"])))
    assert [found.record.title for path in input_files(["-"]) for found in read(path)] == TITLES


def test_folder_walk_leaves_out_only_companions_without_records(tmp_path):
    kept = {".hidden.ris": TEXTS["ris"], "b/README": TEXTS["csv"], "b/x.dat": "?", "notes.txt": "Notes"}
    left_out = {
        "README.md": TEXTS["jsonl"],
        "LICENSE": "Free",
        ".DS_Store": "\0\0",
        "a.gz.md5": "MD5(a)= 0",
        ".git/x": TEXTS["ris"],
    }
    for name, text in (kept | left_out).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "b/loop").symlink_to(tmp_path)
    assert input_files([tmp_path, tmp_path / "notes.txt"]) == [tmp_path / name for name in kept]


def test_missing_file_and_empty_folder(tmp_path):
    with pytest.raises(PicodexError, match="absent does not exist"):
        input_files([tmp_path / "absent"])
    with pytest.raises(PicodexError, match="absent cannot be read"):
        list(read(tmp_path / "absent"))
    with pytest.raises(PicodexError, match="holds no files"):
        input_files([tmp_path])


def test_examples_say_that_they_are_invented(request):
    (path,) = input_files([request.config.rootpath / "examples"])
    examples = [found.record for found in read(path)]
    assert {record.journal for record in examples} == {"Invented example"}
    assert [record.id for record in examples if record.retracted] == ["example-25"]
    assert len(examples) == len({json.loads(line)["id"] for line in path.read_bytes().splitlines()})


def test_real_exports(corpora):
    def letters(text):
        return re.sub(r"\W", "", text.casefold())

    with (corpora / "formats/expected.tsv").open(encoding="utf-8") as table:
        for file in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            everything = list(read(corpora / "formats" / file["file"]))
            found = [reading.record for reading in everything if not isinstance(reading, Deletion)]
            first = found[0]
            assert len(found) == int(file["records"]), file["file"]
            assert len(everything) - len(found) == int(file["deleted_pmids"] or 0)
            assert (letters(first.title), str(first.year or "")) == (letters(file["first_title"]), file["first_year"])
            if file["id_kind"] in ("pmid", "nct", "registry", "doi"):
                assert file["first_id"].lower() == (first.doi if file["id_kind"] == "doi" else first.id.lower())


@pytest.mark.parametrize(
    "line",
    ["wheez*.ti,ab,kw.", "wheez*.ab,ti,kw,kf", "wheez* [mp=title, abstract, keyword]", "Wheeze (MeSH, ti,ab)"],
)
def test_a_strategy_is_not_taken_for_a_table(tmp_path, line):
    (strategy := tmp_path / "search.txt").write_text(f"exp Asthma/\n{line}\n{line}\n2 or 3\n")
    with pytest.raises(PicodexError):
        next(read(strategy))
