"""Refreshing and rereading lose nothing, double nothing and keep people's rulings. The records are invented."""

import shutil

import pytest
from msgspec.structs import replace

import picodex
from picodex.api import duplicates, indexing
from tests.indexer.library import Tiny, article, counts, index, live, pubmed, ris, setup, titles

PAPER = {"TI": "Atenolol for imaginary divers: a trial", "AU": "Fox, A", "PY": "2019", "AB": "We treated 70 divers."}
OTHER = {"TI": "Tea for tired readers: a trial", "DO": "10.5555/tea"}
ESSAY = {"TI": "On mice", "AB": "An essay about mice."}
LIBRARY = {"DB": "Embase", "AN": "rayyan-1"}
OVID = {"DB": "Embase", "ID": "31234567 [https://www.ncbi.nlm.nih.gov/pubmed/?term=31234567]"}


@pytest.fixture
def upgrade(release, location):
    """Runs statements inside release 0.1.0, and then refreshes the index that they made."""

    def upgrade(*statements):
        start = "import picodex; from tests.indexer.library import index, live, setup"
        made = release("-c", "\n".join((start, f"X = {location!r}", *statements)))
        assert made.returncode == 0, made.stderr
        return indexing.refresh(location, setup())

    return upgrade


def figures(location):
    counted = duplicates.source_counts(location)
    return counted.identified, counted.duplicates, counted.removed, counted.records


class Sceptical(Tiny):
    @staticmethod
    def annotation(text):
        return replace(Tiny.annotation(text), trial_probability=0.0)


def test_a_removal_in_format_1_leaves_the_repeats_as_duplicates(upgrade, location, tmp_path):
    one = ris(tmp_path / "one.ris", PAPER, PAPER, PAPER, OTHER, ESSAY)
    two = ris(tmp_path / "two.ris", *[{"TI": "Twice"}] * 2)
    upgrade(f"index(X, '{one}', trials_only=True); index(X, '{two}')", "picodex.remove(X, '10.5555/tea', setup())")
    assert figures(location) == (7, 3, 2, 2)
    summary = index(location, one, two, reread=True)
    assert (counts(summary), figures(location)) == ({"unchanged": 5, "left_out": 1, "still_removed": 1}, (7, 3, 2, 2))
    summary = index(location, one, two)
    assert (summary.added, summary.brought_back, figures(location)) == (2, 2, (7, 3, 0, 4))


def test_a_record_stays_whatever_a_later_model_makes_of_it(release, location, tmp_path):
    path = pubmed(tmp_path / "a.xml", *(article(n, f"On people {n}", "We treated them.") for n in (1, 2)))
    program = "import sys; from tests.indexer.library import index; index(*sys.argv[1:], trials_only=True)"
    assert release("-c", program, location, path).returncode == 0
    indexing.refresh(location, setup(annotator=Sceptical()))
    assert index(location, path, reread=True, trials_only=True, annotator=Sceptical()).records == 2
    revised = pubmed(tmp_path / "b.xml", article(1, "On people 1", "We treated some.", revised="2026-01-01"))
    assert index(location, revised, trials_only=True, annotator=Sceptical()).records == 2


@pytest.mark.parametrize("options", [{"reread": True}, {}, {"reread": True, "source": "Ours"}])
def test_the_same_bytes_in_another_folder_count_once(upgrade, location, tmp_path, options):
    path = ris(tmp_path / "lib.ris", PAPER | LIBRARY, OTHER | LIBRARY, PAPER | LIBRARY)
    upgrade(f"index(X, '{path}')")
    (tmp_path / "back").mkdir()
    for again in (shutil.copy(path, tmp_path / "back"), path):
        index(location, again, **options)
        assert figures(location) == (3, 1, 0, 2)
        assert len(duplicates.source_counts(location).sources) == 1


@pytest.mark.parametrize("with_pmid", [False, True])
def test_a_split_follows_a_record_that_gains_its_pmid(upgrade, location, tmp_path, with_pmid):
    ovid = ris(tmp_path / "ovid.ris", PAPER | OVID | {"JF": "J Invented. 3(2) (pp 11-19), 2019."})
    other = ris(tmp_path / "other.ris", PAPER | ({"PM": "31234567"} if with_pmid else {}))
    upgrade(
        f"index(X, '{ovid}'); (old,) = live(X); index(X, '{other}'); assert len(live(X)) == 1",
        "picodex.split_record(X, old, setup=setup())",
    )
    (old,) = (entry.id for entry in live(location).values() if entry.sources == ("Embase",))
    for _ in range(2):
        assert index(location, ovid, other, reread=True).added == 0
        assert (figures(location), list(picodex.doubtful_pairs(location))) == ((2, 0, 0, 2), [])
        assert "31234567" in live(location)
        assert [entry.sources for entry in live(location).values() if old in entry.aliases] == [("Embase",)]


def test_a_split_by_source_outlasts_the_source_s_new_name(location, tmp_path):
    paths = [ris(tmp_path / name, PAPER | {"PM": "31234567", "N1": name}) for name in ("a.ris", "b.ris")]
    index(location, *paths)
    picodex.split_record(location, "31234567", setup=setup(), source="b.ris")
    index(location, paths[1], source="Ours")
    assert sorted(entry.sources for entry in live(location).values()) == [("Ours",), ("a.ris",)]


def test_rereading_keeps_removed_sources_and_records_out(upgrade, location, tmp_path):
    ovid, gone = ris(tmp_path / "ovid.ris", PAPER | OVID, OTHER), ris(tmp_path / "gone.ris", ESSAY, OTHER)
    upgrade(
        f"index(X, '{ovid}', '{gone}'); picodex.remove(X, setup=setup(), sources='gone.ris')",
        "picodex.remove(X, [i for i, entry in live(X).items() if not entry.record.doi], setup())",
    )
    warnings, new = [], ris(tmp_path / "new.ris", {"TI": "New"})
    summary = index(location, ovid, gone, new, reread=True, on_warning=warnings.append)
    assert (summary.still_removed, sorted(titles(location).values())) == (1, ["New", OTHER["TI"]])
    assert "gone.ris was not reread" in warnings[0]
    assert "brought back 2" in str(index(location, ovid, gone))


def test_a_refresh_undoes_wrong_merges_and_keeps_rulings(upgrade, location, tmp_path):
    title = "Endarterectomy or stenting for {} carotid stenosis in {}: an invented randomised trial"
    rows = [
        {"TI": title.format(kind, people), "AU": f"{people}, A", "PY": "2020", "JO": "J Invented"}
        for people in ("Divers", "Cooks")
        for kind in ("symptomatic", "asymptomatic")
    ]
    paths = [ris(tmp_path / f"{number}.ris", row) for number, row in enumerate(rows)]
    summary = upgrade(
        *(f"index(X, '{path}')" for path in paths),  # One by one, so that the merges leave tombstones.
        "assert len(live(X)) == 2",
        "(ids,) = ([c.id for c in e.copies] for e in live(X).values() if 'Cooks' in e.record.title)",
        "picodex.split_record(X, ids[0], setup=setup()); picodex.merge_records(X, *ids, setup())",
    )
    assert (summary.separated, figures(location)) == (1, (4, 1, 0, 3))
    assert {rows[0]["TI"], rows[1]["TI"]} < set(titles(location).values())
    assert len(list(picodex.doubtful_pairs(location))) == 1
    assert picodex.status(location, verify=True).records == 3
    assert index(location, *paths, reread=True).added == indexing.refresh(location, setup()).separated == 0
