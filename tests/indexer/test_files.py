import json
import os
import shutil

import pytest

from picodex.api import duplicates, indexing
from picodex.api.status import status
from picodex.engine import open_engine
from picodex.entries import Fate
from picodex.errors import IndexBusyError, NotFoundError, PicodexError, UsageError
from tests.indexer.library import Tiny, article, counts, index, jsonl, live, pubmed, ris, setup, stored, titles


def trial(key, title="A trial", **fields):
    return {"id": key, "title": title, **fields}


def test_a_key_given_again_replaces_its_record(location, tmp_path):
    first = jsonl(tmp_path / "a.jsonl", trial("a", "Old trial of yoga", abstract="Gone later"), trial("b"))
    assert counts(index(location, first)) == {"added": 2}
    second = jsonl(tmp_path / "b.jsonl", trial("a", "Yoga: old and new"), trial("b"), trial("c"))
    assert counts(index(location, second)) == {"added": 1, "updated": 1, "unchanged": 1}
    assert titles(location) == {"a": "Yoga: old and new", "b": "A trial", "c": "A trial"}
    assert live(location)["a"].record.abstract == ""
    assert live(location)["b"].sources == ("a.jsonl", "b.jsonl")


def test_an_unchanged_file_is_skipped_even_if_touched(folder, tmp_path):
    path = jsonl(tmp_path / "a.jsonl", trial("a"))
    index(folder, path)
    before = stored(folder)
    os.utime(path, (1, 1))
    summary = index(folder, path)
    assert (summary.skipped_files, counts(summary), summary.records) == (1, {"unchanged": 1}, 1)
    assert index(folder, path, reread=True).skipped_files == 0
    assert stored(folder) == before


def test_an_edit_that_keeps_size_and_time_is_noticed(folder, tmp_path):
    path = jsonl(tmp_path / "a.jsonl", trial("a", year=2019))
    index(folder, path)
    times = path.stat()
    os.utime(jsonl(path, trial("a", year=2020)), ns=(times.st_atime_ns, times.st_mtime_ns))
    assert counts(index(folder, path)) == {"updated": 1}


def test_only_new_text_is_annotated(folder, tmp_path):
    index(folder, jsonl(tmp_path / "a.jsonl", trial("a"), trial("b", "Wheeze"), trial("c")))
    annotator = Tiny()
    typed = trial("c", publication_types=["Randomized Controlled Trial"])
    changed = jsonl(tmp_path / "a.jsonl", trial("a", year=2020), trial("b", "Wheeze in asthma"), typed)
    assert counts(index(folder, changed, annotator=annotator)) == {"updated": 3}
    assert sorted(annotator.seen) == ["b", "c"]


def test_a_key_that_is_a_pmid_is_that_record(folder, tmp_path):
    mine = jsonl(tmp_path / "a.jsonl", trial("12345678", "Trial 12345678", mine="yes"))
    summary = index(folder, mine, pubmed(tmp_path / "p.xml", article(12345678, abstract="From PubMed")))
    assert counts(summary) == {"added": 1, "merged": 1}
    record = live(folder)["12345678"].record
    assert (record.abstract, record.extra, record.pmid) == ("From PubMed", {"mine": "yes"}, "12345678")


@pytest.mark.parametrize("bad", [1, 150])
def test_rejections_are_listed_and_not_forgotten(folder, tmp_path, bad):
    path = tmp_path / "a.jsonl"
    path.write_text(json.dumps(trial("a")) + "\n" + "{broken\n" * bad + json.dumps(trial("b")) + "\n")
    for _ in range(2):
        summary = index(folder, path, rejects=tmp_path / "rejects.jsonl")
        listed = [json.loads(line) for line in (tmp_path / "rejects.jsonl").read_text().splitlines()]
        assert (summary.rejected, len(listed), summary.records) == (bad, bad, 2)
        assert listed[0]["place"] == "line 2"
        (tmp_path / "rejects.jsonl").unlink()
    assert status(folder).rejected == bad


def test_a_cut_off_file_keeps_its_good_records_and_the_other_files(folder, tmp_path):
    path = pubmed(tmp_path / "a.xml", *map(article, range(1, 6)))
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.index(b">4</PMID>")])
    (tmp_path / "empty.ris").touch()
    others = tmp_path / "empty.ris", jsonl(tmp_path / "b.jsonl", trial("b"))
    with pytest.raises(indexing.IncompleteError, match=r"a\.xml.*empty\.ris is empty") as failure:
        index(folder, path, *others)
    assert counts(failure.value.summary) == {"added": 4}
    assert status(folder).unfinished_files == ["a.xml"]
    path.write_bytes(whole)
    assert counts(index(folder, path)) == {"added": 2, "unchanged": 3}
    assert status(folder).warnings == []


def test_a_missing_file_makes_no_index(folder, tmp_path):
    with pytest.raises(PicodexError, match="does not exist"):
        index(folder, tmp_path / "none.ris")
    assert not folder.exists()


def test_a_second_indexer_is_refused(folder, tmp_path):
    with open_engine(folder).writer(), pytest.raises(IndexBusyError):
        index(folder, jsonl(tmp_path / "a.jsonl", trial("a")))


def test_removing_a_source_restores_what_the_others_give(location, tmp_path):
    paper = {"TI": "Inhaled placebo for invented asthma in adults", "DO": "10.1000/a"}
    one = ris(tmp_path / "one.ris", {**paper, "AB": "Only here"}, {"TI": "Alone"})
    two = ris(tmp_path / "two.ris", paper)
    index(location, one, two)
    assert counts(indexing.remove(location, setup=setup(), sources="one.ris")) == {"deleted": 1}
    (entry,) = live(location).values()
    assert (entry.sources, entry.record.abstract) == (("two.ris",), "")
    assert [source.name for source in status(location).sources] == ["two.ris"]
    assert counts(index(location, one, two)) == {"added": 1, "merged": 1, "unchanged": 1}


def test_removing_by_id_is_all_or_nothing_and_the_file_brings_it_back(folder, tmp_path):
    path = jsonl(tmp_path / "a.jsonl", trial("a", doi="10.1000/a"), trial("b"))
    index(folder, path)
    with pytest.raises(NotFoundError, match="no record c"):
        indexing.remove(folder, ["b", "c"], setup())
    assert indexing.remove(folder, "https://doi.org/10.1000/A", setup()).deleted == 1
    assert (stored(folder)["a"].fate, list(live(folder))) == (Fate.REMOVED, ["b"])
    assert counts(index(folder, path)) == {"added": 1, "unchanged": 1}


def test_trials_only_keeps_what_may_be_a_trial_and_lists_the_rest(folder, tmp_path):
    essay = {"title": "On mice", "abstract": "An essay about mice."}
    index(folder, pubmed(tmp_path / "mine.xml", article(5, **essay)))
    path = jsonl(
        tmp_path / "a.jsonl",
        {"id": "essay", **essay},
        {"id": "no-abstract", "title": "On rats"},
        {"id": "typed", **essay, "publication_types": ["Clinical Trial, Phase I"]},
        {"id": "registration", **essay, "kind": "registration"},
        trial("likely", "On people", abstract="We treated them."),
        trial("worded", "On people", abstract="They were randomised."),
    )
    revised = pubmed(tmp_path / "pubmed27n0001.xml", article(5, "On mice", "A longer essay.", revised="2026-01-01"))
    assert counts(index(folder, path, revised, trials_only=True)) == {"added": 5, "updated": 1, "left_out": 1}
    assert [(record.id, record.title) for record in duplicates.left_out(folder)] == [("essay", "On mice")]
    assert "without clear non-trials" in status(folder).sources[0].scope
    assert counts(index(folder, path)) == {"added": 1, "unchanged": 5}
    assert list(duplicates.left_out(folder)) == []
    assert status(folder).sources[0].scope == "imported files only"


def test_counts_for_prisma(folder, tmp_path):
    shared = {"TI": "Inhaled placebo for invented asthma in adults", "DO": "10.1000/a"}
    first = ris(tmp_path / "1.ris", shared, {"TI": "Twice"}, {"TI": "Twice"})
    index(
        folder, first, shutil.copy(first, tmp_path / "again.ris"), ris(tmp_path / "2.ris", {"TI": "More"}), source="A"
    )
    index(folder, ris(tmp_path / "3.ris", {**shared, "PY": "2020"}), source="B")
    sources = [duplicates.SourceCount("A", 4, 3, 3, 2), duplicates.SourceCount("B", 1, 1, 1, 0)]
    assert duplicates.source_counts(folder) == duplicates.Counts(
        sources, identified=5, repeated_or_removed=1, merged=1, records=3, repeated=1, removed=0, duplicates=2
    )


def test_the_index_and_the_rejects_may_lie_in_the_folder_that_is_indexed(folder, tmp_path):
    (path := tmp_path / "a.jsonl").write_text(json.dumps(trial("a")) + "\n{broken\n")
    for _ in range(2):
        assert index(folder, tmp_path, rejects=tmp_path / "rejects.jsonl").read == 2
    with pytest.raises(UsageError, match="both read and written"):
        index(folder, path, rejects=path)


def test_a_stated_encoding_is_used(folder, tmp_path):
    (path := tmp_path / "a.csv").write_bytes("Title\nAn invented trial of treatment in Łódź\n".encode("cp852"))
    index(folder, path, encoding="cp852")
    assert list(titles(folder).values()) == ["An invented trial of treatment in Łódź"]


def test_a_named_file_is_never_passed_over_for_lying_beside_our_own(folder, tmp_path):
    path = ris(tmp_path / "a.ris", {"TI": "One"})
    with pytest.raises(UsageError, match="is a folder"):
        index(folder, path, rejects=tmp_path)
    index(folder, path)
    with pytest.raises(UsageError, match="both read and written"):
        index(folder, ris(folder / "b.ris", {"TI": "Two"}))
