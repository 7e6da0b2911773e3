import shutil

import pytest
from typer.testing import CliRunner

from picodex.api import duplicates, indexing
from picodex.api.duplicates import merge_records, split_record
from picodex.cli import app
from picodex.entries import Fate
from picodex.errors import UsageError
from tests.indexer.library import article, counts, index, jsonl, live, pubmed, ris, setup, stored

TITLE = "Inhaled placebo for invented asthma in adults"
PAPER = {"TI": TITLE, "AU": "Placeholder, A", "PY": "2020", "DO": "10.1000/abc(1)"}


def pairs(location):
    return [(doubt.one.id, doubt.other.id) for doubt in duplicates.doubtful_pairs(location)]


def test_the_same_file_twice_changes_nothing_however_sparse(folder, tmp_path):
    path = ris(tmp_path / "a.ris", {"TI": "Reply"}, {"TI": "Reply"}, {"TI": "Editorial"})
    assert counts(index(folder, path)) == {"added": 2, "unchanged": 1}
    assert index(folder, path, reread=True).records == 2
    assert index(folder, shutil.copy(path, tmp_path / "b.ris")).records == 2


def test_dois_match_however_they_are_written(location, tmp_path):
    spellings = (
        "10.1000/abc(1)",
        "https://doi.org/10.1000/ABC%281%29",
        " doi:10.1000/Abc(1) ",
        "dx.doi.org/10.1000/abc(1)",
    )
    for number, doi in enumerate(spellings):
        index(location, ris(tmp_path / f"{number}.ris", {"TI": TITLE, "DO": doi, "AN": f"X{number}"}))
    (entry,) = live(location).values()
    assert len(entry.sources) == 4
    assert {merge.reason for merge in entry.merges} == {"the same title; same DOI"}


def test_chapters_that_share_a_doi_are_for_review(folder, tmp_path):
    index(folder, ris(tmp_path / "a.ris", PAPER, {**PAPER, "TI": "Surgery of the imaginary gland"}))
    assert pairs(folder) == [tuple(sorted(live(folder)))]


def test_a_merged_record_takes_the_pmid_and_answers_to_its_former_id(folder, tmp_path):
    index(folder, ris(tmp_path / "a.ris", {**PAPER, "AB": "Only the export has this."}))
    (former,) = live(folder)
    assert counts(index(folder, pubmed(tmp_path / "p.xml", article(5, TITLE, doi=PAPER["DO"])))) == {"merged": 1}
    entry = live(folder)["5"]
    assert (entry.record.abstract, entry.aliases) == ("Only the export has this.", (PAPER["DO"], former))
    assert stored(folder)[former].fate is Fate.MERGED
    indexing.remove(folder, setup=setup(), sources="PubMed")
    assert live(folder)[former].aliases == ("10.1000/abc(1)", "5")


def test_two_pmids_never_merge_and_a_copy_that_fits_both_joins_neither(folder, tmp_path):
    index(folder, ris(tmp_path / "a.ris", PAPER), pubmed(tmp_path / "5.xml", article(5, TITLE, doi=PAPER["DO"])))
    assert list(live(folder)) == ["5"]
    index(folder, pubmed(tmp_path / "6.xml", article(6, TITLE, doi=PAPER["DO"])))
    assert len(live(folder)) == len(pairs(folder)) == 3
    with pytest.raises(UsageError, match="different PMIDs"):
        merge_records(folder, "5", "6", setup())


@pytest.mark.parametrize("second_title", [TITLE, "Surgery of the imaginary gland"])
def test_review_offers_only_the_merges_that_are_allowed(folder, tmp_path, second_title):
    def review():
        return CliRunner().invoke(app, ["duplicates", "review", "--index", str(folder)]).output

    papers = (article(5, TITLE, doi=PAPER["DO"]), article(6, second_title, doi=PAPER["DO"]))
    index(folder, pubmed(tmp_path / "p.xml", *papers))
    assert "These cannot be merged, since they have different PMIDs" in review()
    assert "duplicates merge" not in review()
    index(folder, ris(tmp_path / "a.ris", {**PAPER, "TI": "A translation in other words"}))
    assert "3, of which 1 cannot be merged. Settle any other with `picodex duplicates merge" in review()
    barriers = {(doubt.one.id, doubt.other.id): doubt.barrier for doubt in duplicates.doubtful_pairs(folder)}
    with pytest.raises(UsageError, match=barriers.pop(("5", "6"))):
        merge_records(folder, "5", "6", setup())
    assert len(merge_records(folder, *min(barriers), setup())) == 1
    split_record(folder, "5", "6", setup())
    assert pairs(folder) == []


def test_two_keys_never_merge(folder, tmp_path):
    row = {"title": TITLE, "doi": "10.1000/a"}
    index(folder, jsonl(tmp_path / "a.jsonl", {"id": "a", **row}, {"id": "b", **row}))
    (doubt,) = duplicates.doubtful_pairs(folder)
    assert (len(live(folder)), doubt.reason) == (2, "the same title; same DOI; but they have different ids of your own")


def test_a_split_outlasts_new_copies_and_rereading(location, tmp_path):
    files = [ris(tmp_path / "a.ris", PAPER), pubmed(tmp_path / "p.xml", article(5, TITLE, doi=PAPER["DO"]))]
    index(location, *files)
    (merged,) = duplicates.merged_records(location)
    report = merged.copies[1].id
    assert [record.id for record in split_record(location, report, setup=setup())] == ["5", report]
    index(location, *files, reread=True)
    assert (sorted(live(location)), pairs(location)) == (["5", report], [])
    index(location, ris(tmp_path / "c.ris", {**PAPER, "VL": "3"}))
    assert {"5", report} <= set(live(location))


def test_a_doubtful_pair_can_be_settled_either_way(folder, tmp_path):
    path = ris(tmp_path / "a.ris", PAPER, {**PAPER, "TI": "A translation in other words"})
    index(folder, path)
    (pair,) = pairs(folder)
    merge_records(folder, *pair, setup())
    index(folder, path, reread=True)
    assert [merge.reason for entry in live(folder).values() for merge in entry.merges] == ["merged by the user"]
    split_record(folder, *pair, setup())
    assert (len(live(folder)), pairs(folder)) == (2, [])


def test_reports_and_their_registration_are_linked_not_merged(folder, tmp_path):
    registration = {"title": TITLE, "kind": "registration", "registry_ids": ["NCT00000001"], "year": 2020}
    report = pubmed(tmp_path / "p.xml", article(5, TITLE, "Registered as NCT00000001."))
    index(folder, jsonl(tmp_path / "r.jsonl", registration), report)
    assert {i: entry.study_ids for i, entry in live(folder).items()} == dict.fromkeys(
        ("NCT00000001", "5"), ("NCT00000001",)
    )


def test_a_whole_conference_under_one_doi_stays_apart_and_still_finds_its_duplicates(folder, tmp_path):
    abstracts = [{**PAPER, "TI": f"{TITLE}, poster {n}"} for n in range(120)]
    assert index(folder, ris(tmp_path / "a.ris", *abstracts)).records == 120
    again = [{**abstracts[7], "VL": "3"}, {**PAPER, "TI": f"{TITLE}, poster 120"}]
    assert counts(index(folder, ris(tmp_path / "b.ris", *again))) == {"added": 1, "merged": 1}


def test_one_pmid_on_unrelated_rows_of_a_file_loses_neither(folder, tmp_path):
    path, warnings = tmp_path / "a.csv", []
    path.write_text(f"Title,PMID,Year\n{TITLE},5,\nSurgery of the imaginary gland,5,\n{TITLE}.,5,2020\n")
    assert index(folder, path, on_warning=warnings.append).records == 2
    assert "the first came as 5 and is now ref-" in warnings[0]
    assert (live(folder)["5"].record.year, index(folder, path, reread=True).records) == (2020, 2)
