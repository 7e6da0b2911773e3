"""PubMed's revisions, versions and deletions."""

from itertools import permutations

import pytest

from picodex.entries import Fate
from tests.indexer.library import article, counts, deletion, index, live, pubmed, ris, stored, titles


def test_a_deletion_is_counted_and_leaves_a_tombstone(location, tmp_path):
    index(location, pubmed(tmp_path / "pubmed26n0001.xml.gz", article(1), article(2)))
    summary = index(location, pubmed(tmp_path / "update.xml", deletion(1), deletion(99)))
    assert (counts(summary), summary.deleted_absent, summary.records) == ({"deleted": 1}, 1, 1)
    gone = stored(location)["1"]
    assert (gone.deleted, gone.fate, gone.record.title) == (True, Fate.WITHDRAWN, "Trial 1")


def test_only_the_highest_version_is_searched(folder, tmp_path):
    versions = (article(1, f"Version {number}", version=number) for number in (2, 3, 1))
    index(folder, pubmed(tmp_path / "pubmed26n0001.xml", *versions))
    assert titles(folder) == {"1": "Version 3"}
    index(folder, pubmed(tmp_path / "pubmed26n0002.xml", deletion(1, version=1)))
    assert titles(folder) == {"1": "Version 3"}
    index(folder, pubmed(tmp_path / "pubmed26n0003.xml", deletion(1, version=3)))
    assert titles(folder) == {"1": "Version 2"}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_older_file_undoes_nothing(folder, tmp_path, order):
    files = [
        pubmed(tmp_path / "pubmed25n1400.xml", article(1, "First", keyword="gone"), article(2), deletion(3)),
        pubmed(tmp_path / "pubmed26n0001.xml", article(1, "Second"), article(3, "Back")),
        pubmed(tmp_path / "pubmed26n0002.xml", article(1, "Third"), article(4), deletion(2), deletion(4)),
    ]
    for place in order:
        index(folder, files[place])
    assert titles(folder) == {"1": "Third", "3": "Back"}
    assert live(folder)["1"].record.keywords == ()


@pytest.mark.parametrize("order", [1, -1])
def test_exports_are_ordered_by_their_date_of_revision(folder, tmp_path, order):
    new = pubmed(tmp_path / "a.xml", article(1, "New", revised="2024-01-01"))
    old = pubmed(tmp_path / "b.xml", article(1, "Old", revised="2020-01-01", keyword="gone"))
    index(folder, *[new, old][::order])
    (entry,) = live(folder).values()
    assert (entry.record.title, entry.record.keywords, len(entry.copies)) == ("New", (), 1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_sparse_copy_never_erases_a_full_one(folder, tmp_path, order):
    index(folder, pubmed(tmp_path / "a.xml", *[article(1, abstract="Kept"), article(1, keyword="too")][::order]))
    record = live(folder)["1"].record
    assert (record.abstract, record.keywords) == ("Kept", ("too",))


def test_a_deletion_leaves_another_database_s_copy(folder, tmp_path):
    title = "Inhaled placebo for invented asthma in adults"
    index(folder, pubmed(tmp_path / "pubmed26n0001.xml", article(1, title, doi="10.1000/a")))
    index(folder, ris(tmp_path / "other.ris", {"TI": title, "DO": "10.1000/a"}))
    index(folder, pubmed(tmp_path / "pubmed26n0002.xml", deletion(1)))
    assert [entry.sources for entry in live(folder).values()] == [("other.ris",)]
    assert stored(folder)["1"].fate is Fate.WITHDRAWN
