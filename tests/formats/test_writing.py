import csv
import io
import json
import subprocess
import sys

import pytest
import rispy
from Bio import Medline
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from picodex.api.export import convert, read_records
from picodex.authors import medline_name
from picodex.errors import PicodexError, UsageError
from picodex.formats import Row, encode, write
from picodex.records import Record
from tests.formats.samples import FILES, TEXTS, TITLES
from tests.formats.test_pubmed import FULL_RECORD

AWKWARD = st.lists(
    st.sampled_from(["\n", "\r", "\u2028", "\x85", "\0", '"', ",", "=", " ", "é", "ER  - ", "TY  - JOUR", "x" * 90]),
    max_size=12,
).map("".join)


def text_of(rows, format):
    return b"".join(encode(rows, format)).decode("utf-8-sig")


def read_by_others(rows, format):
    """Title, authors and keywords, as another parser sees them."""
    text = text_of(rows, format)
    if format == "ris":
        return [(entry["title"], entry.get("authors"), entry.get("keywords")) for entry in rispy.loads(text)]
    if format == "nbib":
        entries = Medline.parse(io.StringIO(text))
        return [(entry["TI"], entry.get("FAU", []) + entry.get("CN", []), entry.get("OT")) for entry in entries]
    table = csv.DictReader(io.StringIO(text, newline=""))
    return [(row["title"], row["authors"].split("; "), row["keywords"].split("; ")) for row in table]


@pytest.mark.parametrize("format", ["ris", "nbib", "csv"])
def test_other_parsers_read_authors_keywords_and_the_retraction(format):
    rows = [Row(FULL_RECORD, ("population: Asthma",)), Row(Record("mine", "No PMID"))]
    (title, authors, keywords), second = read_by_others(rows, format)
    assert (title, authors) == ("[RETRACTED] [A trial].", ["Placeholder, Ann B", "Example Group"])
    assert (keywords[0], second[0]) == ("pulse", "No PMID")
    assert "population: Asthma" not in keywords


@pytest.mark.parametrize("format", ["ris", "nbib", "csv", "jsonl"])
def test_notes_come_back_and_concepts_do_not(records, format):
    record = replace(FULL_RECORD, notes=('RAYYAN-INCLUSION: {"Ann"=>"Included"}',))
    text = text_of([Row(record, ("population: Asthma", "outcome: Cough"))], format)
    (back,) = records(text)
    assert (back.notes, "population: Asthma" in text, "Asthma" in repr(back)) == (record.notes, True, False)


def test_nbib_keeps_groups_and_persons_apart(records):
    authors = ("SPRINTER", "Li, Xiao-ming", "Heart, Lung and Blood Trial Group", "Ann Placeholder")
    text = text_of([Row(Record("a", "A trial", authors=authors, group_authors=authors[:1]))], "nbib")
    entry = Medline.read(io.StringIO(text))
    assert (entry["CN"], entry["AU"]) == ([authors[0], authors[2]], ["Li XM", "Ann Placeholder"])
    (back,) = records(text)
    assert (back.authors[0], set(back.authors)) == (authors[0], set(authors))


def test_every_nbib_record_opens_as_zotero_expects(records):
    text = text_of([Row(Record("a", "One")), Row(FULL_RECORD), Row(Record("b", "Two"))], "nbib")
    assert [entry.split("\n")[0] for entry in text.strip().split("\n\n")] == ["PMID- ", "PMID- 11", "PMID- "]
    assert [record.pmid for record in records(text)] == ["", "11", ""]


@pytest.mark.parametrize(
    ("author", "written"),
    [
        ("Li, Xiao-ming", "Li XM"),
        ("Placeholder, A.B.", "Placeholder AB"),
        ("Placeholder, AB", "Placeholder AB"),
        ("PLACEHOLDER, ANNA", "PLACEHOLDER A"),
        ("Ejemplo, María de la Luz", "Ejemplo ML"),
        ("Placeholder, John Jr", "Placeholder J Jr"),
        ("Example Group", "Example Group"),
    ],
)
def test_initials(author, written):
    assert medline_name(author) == written


@pytest.mark.parametrize("format", ["ris", "nbib", "csv"])
@given(texts=st.lists(AWKWARD, min_size=1, max_size=3))
def test_no_text_breaks_out_of_its_field(records, format, texts):
    rows = [Row(Record("a", f"A{text}Z", text, authors=(text,)), (text,)) for text in texts]
    titles = [" ".join(row.record.title.replace("\0", " ").split()) for row in rows]
    assert [" ".join(title.split()) for title, _, _ in read_by_others(rows, format)] == titles
    assert [record.title for record in records(text_of(rows, format))] == titles


@given(st.text(), AWKWARD)
def test_json_lines_keep_any_text(records, title, abstract):
    record = Record("a", f"A{title}", abstract)
    text = text_of([Row(record)], "jsonl")
    assert len(text.splitlines()) == 1
    assert [(back.title, back.abstract) for back in records(text)] == [(record.title, abstract)]


def test_json_lines_lose_nothing(records):
    originals = [FULL_RECORD, *(record for content in FILES.values() for record in records(content))]
    assert records(text_of(map(Row, originals), "jsonl")) == originals


def test_json_lines_lose_nothing_of_real_exports(records, corpora):
    files = [path for path in (corpora / "formats").glob("*/*") if path.suffix != ".gz"]
    originals = list(read_records(files))
    assert records(text_of(map(Row, originals), "jsonl")) == originals


@pytest.mark.parametrize("format", ["ris", "nbib", "csv"])
def test_exports_keep_what_identifies_a_record(records, format):
    fields = "id title abstract year kind doi pmid pmcid registry_ids journal volume issue pages retracted".split()
    originals = [FULL_RECORD, *records(TEXTS["ctgov-json"])]
    for original, back in zip(originals, records(text_of(map(Row, originals), format)), strict=True):
        assert [getattr(back, field) for field in fields] == [getattr(original, field) for field in fields]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r=1", "＝1"])
def test_a_cell_never_runs(records, formula):
    text = text_of([Row(Record(formula, formula, authors=(formula,)), (formula,), {formula: formula, "n": -1})], "csv")
    header, row = csv.reader(io.StringIO(text))
    assert {cell for cell in header + row if formula.strip() in cell} - {"-1"} == {f"'{formula.strip()}"}
    assert row[-1] == "-1"
    assert records(text)[0].title == formula.strip()


def test_split_by_records_and_by_bytes(tmp_path):
    small, large = Row(Record("a", "A trial")), Row(Record("a", "A trial", "x" * 1_900_000))
    for name, rows, counts in (("many", [small] * 15_001, [15_000, 1]), ("big", [large] * 27, [26, 1])):
        written = write(rows, "csv", tmp_path / f"{name}.csv", split=True)
        assert [path.name for path in written.files] == [f"{name}-1.csv", f"{name}-2.csv"]
        assert [path.read_bytes().count(b"\n") - 1 for path in written.files] == counts
        assert all(path.stat().st_size <= 50_000_000 for path in written.files)
    assert write([small], "ris", tmp_path / "few.ris", split=True).files == (tmp_path / "few.ris",)
    with pytest.raises(PicodexError, match="longer export"):
        write([small], "csv", tmp_path / "many.csv", split=True)


@pytest.mark.parametrize("split", [False, True])
def test_a_failure_leaves_the_old_file(tmp_path, split):
    def rows():
        yield from [Row(Record("a", "A trial"))] * (15_002 if split else 1)
        raise PicodexError("Cut off.")

    old = tmp_path / ("out-1.jsonl" if split else "out.jsonl")
    old.write_text("old")
    with pytest.raises(PicodexError, match="Cut off"):
        write(rows(), "jsonl", tmp_path / "out.jsonl", split)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")


def test_replacing_keeps_permissions_and_links(tmp_path):
    target, link = tmp_path / "private.ris", tmp_path / "link.ris"
    target.touch(0o600)
    link.symlink_to(target)
    write([Row(FULL_RECORD)], "ris", link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777, target.read_bytes()[:2]) == (True, 0o600, b"TY")


def test_wrong_usage(saved, tmp_path):
    path = saved(TEXTS["ris"])
    for arguments, options in (
        (("doc",), {}),
        (("ris",), {"split": True}),
        (("ris", path), {}),
        (("ris", tmp_path), {}),
    ):
        with pytest.raises(UsageError):
            convert([path], *arguments, **options)
    with pytest.raises(PicodexError, match="cannot be written"):
        convert([path], "ris", tmp_path / "absent/out.ris")


def test_the_library_does_not_drop_a_bad_record_unasked(saved):
    with pytest.raises(PicodexError, match="line 3"):
        list(read_records([saved(TEXTS["jsonl"] + "bad\n")]))


def test_convert_command(run, saved, tmp_path):
    done = run("convert", "-", input=TEXTS["jsonl"] + "bad\n")
    assert (done.returncode, [json.loads(line)["title"] for line in done.stdout.splitlines()]) == (3, TITLES)
    assert "standard input, line 3" in done.stderr
    assert run("convert", saved(FILES["xlsx"]), "--output", tmp_path / "out.RIS").returncode == 0
    assert (tmp_path / "out.RIS").read_bytes().count(b"TY  - ") == 2
    done = run("convert", saved("Hello"))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


def test_importing_loads_no_readers_library():
    code = (
        "import sys, picodex.formats; print({'lxml', 'openpyxl', 'xlrd', 'chardet', 'pylatexenc'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
