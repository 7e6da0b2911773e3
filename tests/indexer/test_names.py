import pytest

from picodex.api.search import open_index
from picodex.errors import NotFoundError, UsageError
from picodex.indexer.names import find_records, split_names
from tests.indexer.library import index, jsonl

PAPER = {
    "pmid": "91000007",
    "doi": "10.5555/a(1);b",
    "pmcid": "PMC9100007",
    "registry_ids": ["NCT09100007", "ChiCTR2009100007"],
}
NAMES = (
    "91000007",
    " PMID: 91000007. ",
    "pmid91000007",
    "91000007[pmid]",
    "https://pubmed.ncbi.nlm.nih.gov/91000007/?from=search",
    "PubMed ID: 91000007",
    "PMID\uff1a91000007",
    "https://www.ncbi.nlm.nih.gov/pubmed/?term=91000007",
    "https://pubmed-ncbi-nlm-nih-gov.proxy.example.org/91000007/",
    "chictr2009100007",
    "pmc9100007",
    "PMCID: PMC9100007",
    "https://pmc.ncbi.nlm.nih.gov/articles/PMC9100007/",
    "nct 09100007",
    "https://clinicaltrials.gov/study/NCT09100007",
    "doi: 10.5555/A(1);B",
    "https://doi.org/10.5555/a(1);b?via=browser",
)


def test_a_record_answers_to_every_name(location, tmp_path):
    shared = {"registry_ids": ["ISRCTN09100008"]}
    rows = (
        {"title": "An invented paper", **PAPER},
        {"id": "Smith 2020", "title": "First invented report", **shared},
        {"id": "b", "title": "Second invented report", **shared},
        {"title": "An invented registration", "kind": "registration", "registry_ids": ["EUCTR2020-000001-11-DE"]},
    )
    index(location, jsonl(tmp_path / "a.jsonl", *rows))
    with open_index(location) as opened, opened.view() as view:
        assert {name: view.show(name).id for name in NAMES} == dict.fromkeys(NAMES, "91000007")
        assert view.show("2020-000001-11").record.title == "An invented registration"
        with pytest.raises(UsageError, match="Smith 2020, b"):
            view.show("ISRCTN09100008")
        with pytest.raises(NotFoundError):
            view.show("PMC91000007")
        found, absent = find_records(view.snapshot, ["Smith 2020", "PMID: 91000007, PMID: 5 ISRCTN 09100008"])
        assert ([entry.id for entry in found], absent) == (["Smith 2020", "91000007", "b"], ["PMID: 5"])


def test_a_list_is_split_between_names_only():
    text = 'PMID\nPMID: 1;2, "3"; doi: 10.5555/(a)1:2<3>3.0.co;2-x\nNCT 09100007;'
    assert split_names(text)[:3] == ["PMID: 1", "2", "3"]
    assert split_names(text)[3:] == ["doi: 10.5555/(a)1:2<3>3.0.co;2-x", "NCT 09100007"]
