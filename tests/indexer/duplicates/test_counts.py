"""The figures of a PRISMA diagram and of a run's summary add up, in any order of import."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from picodex.api import duplicates, indexing
from picodex.entries import Copy, Sighting
from picodex.indexer import run
from picodex.indexer.duplicates.copies import accept
from picodex.records import Record
from tests.indexer.library import article, counts, index, pubmed, ris, setup

TITLES = [f"Invented trial of {drug} in imaginary asthma" for drug in ("inhaled placebo", "sham surgery", "yoga")]
PAPER = {"TI": TITLES[0], "AU": "Placeholder, A", "PY": "2020"}
FILES = {"a.ris": "Embase", "b.ris": "Embase", "c.ris": "Scopus", "d.xml": "PubMed", "pubmed26n0001.xml": "PubMed"}


def written(path, rows):
    if path.suffix == ".xml":
        return pubmed(path, *(article(paper + 1, TITLES[paper], doi=f"10.5555/{paper}") for paper, _ in rows))
    cited = ({**PAPER, "TI": TITLES[paper], "DO": doi and f"10.5555/{paper}{doi}"} for paper, doi in rows)
    return ris(path, *({**tags, "DB": FILES[path.name], "N1": path.name} for tags in cited))


ROWS = st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["", "a", "b"])), min_size=1, max_size=4)


@settings(max_examples=4)
@given(st.fixed_dictionaries(dict.fromkeys(FILES, ROWS)), st.permutations(list(FILES)))
def test_identified_less_duplicates_is_records(rows, order):
    rows["pubmed26n0001.xml"] = list(dict(rows["pubmed26n0001.xml"]).items())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # tantivy may lock it late.
        paths = {name: written(Path(scratch, name), rows[name]) for name in FILES}
        together, apart, records = Path(scratch, "together"), Path(scratch, "apart"), 0
        index(together, *paths.values())
        for name in order:
            summary = index(apart, paths[name])
            records += summary.added + summary.separated - summary.joined
            assert summary.records == records
        counted = duplicates.source_counts(apart)
        assert counted == duplicates.source_counts(together)
        assert counted.identified == sum(map(len, rows.values())) == counted.duplicates + counted.records
        listed = [sum(copy.times for copy in merged.copies) - 1 for merged in duplicates.merged_records(apart)]
        assert sum(listed) == counted.duplicates


def test_a_merge_that_a_later_record_undoes_is_not_counted(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "BATCH", 2)
    path = ris(tmp_path / "a.ris", {**PAPER, "DO": "10.5555/a"}, PAPER, {**PAPER, "DO": "10.5555/b"})
    assert counts(index(folder, path)) == {"added": 3}


def test_repeats_are_listed_and_removals_are_no_duplicates(location, tmp_path):
    path = ris(tmp_path / "a.ris", PAPER, {"TI": "Unwanted", "DO": "10.5555/x"}, PAPER)
    for _ in range(2):
        index(location, path, reread=True)
    indexing.remove(location, "10.5555/x", setup())
    (merged,) = duplicates.merged_records(location)
    counted = duplicates.source_counts(location)
    assert (merged.copies[0].times, counted.identified, counted.duplicates, counted.removed) == (2, 3, 1, 1)


def test_a_library_is_not_counted_as_the_database_that_it_came_from(folder, tmp_path):
    writers = {
        "endnote": {"AU": "Placeholder, A", "DB": "Embase", "PY": "2020", "TI": "One", "ID": "4"},
        "zotero": {"TI": "Two", "DA": "2020///", "PY": "2020", "DB": "Embase"},
        "covidence": {"TI": "Three", "UR": "https://www.embase.com/search?id=L1", "NS": ""},
        "rayyan": {"AN": "rayyan-1", "TI": "Four", "UR": "https://www.embase.com/search?id=L2"},
        "export": {"TI": "Five", "DB": "Embase"},
    }
    index(folder, *(ris(tmp_path / f"{name}.ris", tags) for name, tags in writers.items()))
    names = [source.name for source in duplicates.source_counts(folder).sources]
    assert names == ["Embase", "covidence.ris", "endnote.ris", "rayyan.ris", "zotero.ris"]


def test_a_file_read_again_under_another_name_counts_once(folder, tmp_path):
    path = ris(tmp_path / "a.ris", PAPER, {"TI": "Another"}, PAPER)
    index(folder, path, source="Old name")
    index(folder, path, source="New name")
    assert duplicates.source_counts(folder).sources == [duplicates.SourceCount("New name", 3, 2, 2, 2)]


def test_a_copy_of_format_1_gives_way_to_its_file_s_new_reading():
    old = Copy("5", "Embase", Record("5", "Title", pages="1,234"), "file", 7)
    new = Copy("5", "library.ris", Record("5", "Title", pages="1234"), "file", 7, given=(Sighting("file", 7, 1),))
    assert accept([old], new) == [new]
