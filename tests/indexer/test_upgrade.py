"""What release 0.1.0 stored is carried into today's format. That release's own code makes it, from git's history."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

import picodex
from picodex.api import duplicates, indexing
from picodex.engine import open_engine
from picodex.entries import Entry, Fate
from picodex.errors import PicodexError
from tests.indexer.library import Tiny, index, jsonl, live, ris, setup, stored
from tests.indexer.services import TODAY, serving


@pytest.fixture
def old(release, location, tmp_path):
    made = release(Path(__file__).with_name("made_by_0_1.py"), location, tmp_path)
    assert made.returncode == 0, made.stderr
    return json.loads(made.stdout)


class Interrupted(Tiny):
    def annotate(self, records):
        raise KeyboardInterrupt


def essentials(entries):
    """All of an entry that cannot be worked out again."""
    kept = ("record", "copies", "aliases", "merges", "fate", "deleted", "sequence")
    return {id_: [getattr(entry, name) for name in kept] for id_, entry in entries.items()}


def assert_all_is_kept(location, old):
    assert essentials(stored(location)) == essentials(msgspec.convert(old["entries"], dict[str, Entry]))
    assert {entry.fate for entry in stored(location).values()} == {None, *Fate}
    with open_engine(location).snapshot() as snapshot:
        for name in old["notes"].keys() - {"indexer/sources"}:
            assert snapshot.metadata(name).decode() == old["notes"][name], name
    covered = picodex.status(location, verify=True)
    assert (covered.vocabulary, [query.text for query in covered.queries]) == ("Our own", ["asthma"])
    assert {source.name: source.newest for source in covered.sources}["PubMed"] == "2020"
    assert [(pair.one.id, pair.other.id) for pair in picodex.doubtful_pairs(location)] == [*map(tuple, old["doubts"])]
    counts = picodex.source_counts(location)
    assert (counts.identified, counts.records) == (old["counts"]["identified"], old["counts"]["records"])


def test_an_index_of_the_release_is_upgraded_whole(release, old, location, tmp_path):
    more = jsonl(tmp_path / "more.jsonl", {"id": "new", "title": "A later asthma trial"})
    for command in (
        lambda: picodex.status(location),
        lambda: picodex.status(location, verify=True),
        lambda: picodex.open_index(location).show("1"),
        lambda: picodex.source_counts(location),
        lambda: picodex.remove(location, "1"),
        lambda: index(location, more),
    ):
        with pytest.raises(PicodexError, match="run `picodex index --refresh`"):
            command()

    warnings = []
    picodex.copy_index(location, tmp_path / "copy", setup(annotator=Interrupted(), on_warning=warnings.append))
    assert_all_is_kept(tmp_path / "copy", old)
    assert "--refresh" in warnings[0]

    count = ("-c", "import picodex, sys; print(picodex.status(sys.argv[1]).records)", location)
    with pytest.raises(KeyboardInterrupt):
        picodex.refresh(location, setup(annotator=Interrupted()))
    assert release(*count).stdout == f"{old['counts']['records']}\n"

    shutil.rmtree(open_engine(location).cache)
    assert picodex.refresh(location, setup()).records == old["counts"]["records"]
    assert_all_is_kept(location, old)
    assert "upgrade picodex" in release(*count).stderr

    # The ruling, the followed search and the saved search's deliveries still hold.
    before = set(live(location))
    apart = {"TI": live(location)["2"].record.title, "PY": "2020", "DO": "10.1000/2", "AB": "Only copy 2."}
    index(location, ris(tmp_path / "again.ris", apart), source="Embase")
    assert set(live(location)) == before
    with serving() as services:
        services.articles = {n: {"title": f"Fetched asthma trial {n}", "edat": TODAY, "mdat": TODAY} for n in (7, 8)}
        patience = picodex.Patience(attempts=1, interval=0)
        picodex.sync_pubmed(location, setup(), eutils_url=services.url, patience=patience, reread=True)
    with picodex.open_index(location) as opened:
        run = picodex.SavedSearches(tmp_path / "saved").run("mine", opened, tmp_path / "new.ris", only_new=True)
    assert [record.id for record in run.new] == ["8"]


def test_reading_the_releases_files_again_counts_no_row_twice(release, tmp_path):
    folder, table = tmp_path / "index", tmp_path / "a.csv"
    table.write_text(
        'Title,Authors,Year,Volume,Pages\nAn invented trial of tea for tired readers,Ash P,2020,4,"1,234"\n'
    )
    library = ris(tmp_path / "b.ris", {"TI": "An invented trial of coffee", "DB": "Embase", "AN": "rayyan-1"})
    program = "import sys; from tests.indexer.library import index; index(*sys.argv[1:])"
    assert release("-c", program, folder, table, library).returncode == 0
    indexing.refresh(folder, setup())
    index(folder, table, library, reread=True)
    counted = duplicates.source_counts(folder)
    assert (counted.identified, counted.duplicates, counted.records) == (2, 0, 2)
