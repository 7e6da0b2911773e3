import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.formats.fields.abstracts import joined_sections, labelled_sections
from picodex.formats.fields.dates import iso_date
from picodex.formats.fields.identifiers import find_doi, registry_numbers
from picodex.formats.fields.notation import author_name, author_names


@pytest.mark.parametrize(
    ("text", "doi"),
    [
        ("https://dx.doi.org/10.5555/ABC.1.", "10.5555/abc.1"),
        ("doi:10.5555%2Fa(1)", "10.5555/a(1)"),
        ("(see 10.5555/a) [doi]", "10.5555/a"),
        ("10.5555/(SICI)1<2::AID>3.0.CO;2-X", "10.5555/(sici)1<2::aid>3.0.co;2-x"),
        ("10.5555%252Fa.)", "10.5555/a"),
        ("10.5555/.", ""),
        ("S1769-7212(19)30059-X", ""),
    ],
)
def test_dois(text, doi):
    assert find_doi(text) == doi


@given(st.text("aA.,;()[]/ ", max_size=8))
def test_a_doi_reads_back_as_itself(suffix):
    doi = find_doi(f"10.5555/{suffix}")
    assert find_doi(doi) == doi


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("ClinicalTrials.gov, NCT 00000001 and NCT00000001; ISRCTN: 00000002.", ["NCT00000001", "ISRCTN00000002"]),
        ("EudraCT number 2015-000000-01 (EUCTR2015-000000-01-ES)", ["EUCTR2015-000000-01"]),
        ("ChiCTR-IOR-17000001, CTRI/2018/01/000001", ["ChiCTR-IOR-17000001", "CTRI/2018/01/000001"]),
        ("JPRN-UMIN000000001 JPRN-jRCTs031000001", ["UMIN000000001", "jRCTs031000001"]),
        ("ANZCTR/ACTRN12600000000001 IRCT20100000000001N1", ["ACTRN12600000000001", "IRCT20100000000001N1"]),
        ("NCT000000012, DISTINCT 00000001, CT 2015-000000-01", []),
    ],
)
def test_registry_numbers(text, numbers):
    assert registry_numbers(text) == numbers


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("2020/03/07/", "2020-03-07"),
        ("20200307", "2020-03-07"),
        ("7 March 2020", "2020-03-07"),
        ("March 7, 2020", "2020-03-07"),
        ("2020///Spring", "2020-04"),
        ("2020 Feb 30", "2020-02"),
        ("4/3/2020", "2020"),
        ("n.d.", ""),
    ],
)
def test_dates(text, iso):
    assert iso_date(text) == iso


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Placeholder AB, de Example C.", ["Placeholder, AB", "de Example, C"]),
        ("Placeholder, A., Example, B.", ["Placeholder, A.", "Example, B."]),
        ("Placeholder, Ann and Example, Bo", ["Placeholder, Ann", "Example, Bo"]),
        ("Placeholder, Ann (123); Example B.C.", ["Placeholder, Ann", "Example, B.C."]),
        ("Placeholder, Ann", ["Placeholder, Ann"]),
        ("Heart and Lung Group", ["Heart and Lung Group"]),
    ],
)
def test_authors(cell, names):
    assert [author_name(name) for name in author_names(cell)] == names


def test_labels_in_plain_text():
    abstract = "Background: One. Materials and methods: Two. OR: 1.2. MAIN RESULTS: Three."
    parts = [(section.label, abstract[section.start : section.end]) for section in labelled_sections(abstract)]
    assert parts == [("Background", "One."), ("Materials and methods", "Two. OR: 1.2."), ("MAIN RESULTS", "Three.")]
    assert labelled_sections("COPD: a review of its treatment.") == ()


@given(st.lists(st.tuples(st.text(max_size=5), st.text(max_size=9))))
def test_sections_point_at_their_text(parts):
    abstract, sections = joined_sections(parts)
    assert [(s.label, abstract[s.start : s.end]) for s in sections] == [part for part in parts if all(part)]


@pytest.mark.parametrize("text", ["24/02/2000", "2/24/2000", "24.02.2000 10:30"])
def test_a_day_over_twelve_settles_the_order(text):
    assert iso_date(text) == "2000-02-24"


@pytest.mark.parametrize(
    "number",
    "NCT01234567 ISRCTN12345678 ACTRN12612345678901 ChiCTR2100000001 ChiCTR-IOR-12345678 CTRI/2020/01/123456 "
    "CTIS2022-500000-01 EUCTR2015-000000-01 DRKS00000001 IRCT20200101000001N1 UMIN000000001 jRCT1234567890 "
    "jRCTs123456789 JapicCTI-123456 KCT0000001 NTR1234 NL-OMON12345 PACTR202001000000001 RBR-1abcde RPCEC00000001 "
    "SLCTR/2020/001 TCTR20200101001 LBCTR2020010001 ITMCTR2020000001".split(),
)
def test_every_registry_is_found_in_text(number):
    assert registry_numbers(f"OBJECTIVE: A CONTROLLED trial, as registered ({number}).") == [number]
