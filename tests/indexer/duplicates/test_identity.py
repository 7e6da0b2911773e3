"""An id that comes again with an unrelated title."""

import pytest

from picodex.api import duplicates, indexing
from picodex.api.search import open_index
from tests.indexer.library import article, counts, deletion, index, jsonl, live, pubmed, ris, setup, titles

YOGA, GLAND = "Yoga for invented back pain: a randomised trial", "Surgery of the imaginary gland: a randomised trial"


def test_two_files_that_number_their_rows_lose_nothing(folder, tmp_path):
    first, warnings = jsonl(tmp_path / "a.jsonl", {"id": 1, "title": YOGA}), []
    second = jsonl(tmp_path / "b.jsonl", {"id": 1, "title": GLAND})
    assert counts(index(folder, first, second, on_warning=warnings.append)) == {"added": 2}
    assert "came as 1 and is now 1~2" in warnings[0]
    jsonl(second, {"id": 1, "title": f"{GLAND} in adults"})
    assert counts(index(folder, first, second, reread=True)) == {"unchanged": 1, "updated": 1}
    assert titles(folder) == {"1": YOGA, "1~2": f"{GLAND} in adults"}
    indexing.remove(folder, "1", setup())
    index(folder, second, reread=True)
    assert list(live(folder)) == ["1~2"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_row_number_never_hides_a_pmid(folder, tmp_path, order):
    files = [jsonl(tmp_path / "a.jsonl", {"id": 7, "title": YOGA}), pubmed(tmp_path / "p.xml", article(7, GLAND))]
    index(folder, *files[::order])
    assert titles(folder) == dict(zip(("7", "7~2"), (YOGA, GLAND)[::order], strict=True))
    with open_index(folder) as opened:
        assert opened.show("PMID: 7").record.title == GLAND
    index(folder, pubmed(tmp_path / "pubmed26n0001.xml", article(7, "Retitled by PubMed", revised="2026-01-01")))
    assert set(titles(folder).values()) == {YOGA, "Retitled by PubMed"}
    index(folder, pubmed(tmp_path / "pubmed26n0002.xml", deletion(7)))
    assert list(titles(folder).values()) == [YOGA]


def test_a_wrong_pmid_in_another_database_is_for_review(folder, tmp_path):
    wrong = ris(tmp_path / "a.ris", {"TI": YOGA, "DB": "Scopus", "C2": "7"})
    index(folder, wrong, pubmed(tmp_path / "p.xml", article(7, GLAND)))
    (doubt,) = duplicates.doubtful_pairs(folder)
    assert (doubt.one.title, doubt.other.title) == (YOGA, GLAND)
    assert [record.id for record in duplicates.merge_records(folder, "7", "7~2", setup())] == ["7"]


def test_many_rows_with_one_id_are_all_kept(folder, tmp_path):
    (table := tmp_path / "a.csv").write_text(
        "Title,Authors,PMID\n" + "".join(f"{YOGA} at site {n},Placeholder A,5\n" for n in range(120))
    )
    rows = jsonl(tmp_path / "a.jsonl", *({"id": "x", "title": f"Subject{n} topic{n}"} for n in range(30)))
    for _ in range(2):
        assert index(folder, table, rows, reread=True).records == 150


def test_many_copies_of_one_report_are_counted_and_few_are_stored(folder, tmp_path):
    rows = ({"TI": YOGA, "DB": "Scopus", "C2": "5", "AN": f"X{n}"} for n in range(100))
    index(folder, ris(tmp_path / "a.ris", *rows))
    assert len(live(folder)["5"].copies) == 5
    assert duplicates.source_counts(folder).repeated == 99


ZINC = "Invented zinc lozenges for colds in adults"


@pytest.mark.parametrize(
    "first, second",
    [
        ({"abstract": "We gave invented iron to pregnant women."}, {"abstract": "Surgery was compared with casts."}),
        ({"title": ZINC, "authors": ["Ash, P"]}, {"title": ZINC.replace("colds", "warts"), "authors": ["Birch, Q"]}),
    ],
)
def test_two_files_of_one_source_lose_nothing(folder, tmp_path, first, second):
    files = jsonl(tmp_path / "a.jsonl", {"id": 1, **first}), jsonl(tmp_path / "b.jsonl", {"id": 1, **second})
    assert counts(index(folder, *files, source="Mine")) == {"added": 2}


def test_a_key_that_one_file_repeats_is_listed_or_kept_apart(folder, tmp_path):
    rows = [{"id": 1, "title": title} for title in (ZINC, ZINC.replace("colds", "warts"), ZINC, f"{ZINC}.")]
    file = jsonl(tmp_path / "a.jsonl", *rows)
    for _ in range(2):
        index(folder, file, reread=True)
        (merged,) = duplicates.merged_records(folder)
        assert (merged.id, merged.copies[0].times, len(live(folder))) == ("1", 3, 2)
        assert duplicates.source_counts(folder).repeated == 2
    index(folder, jsonl(file, *rows[:2]))
    assert not list(duplicates.merged_records(folder))
