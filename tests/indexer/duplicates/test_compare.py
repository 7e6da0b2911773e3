import pytest
from msgspec.structs import replace

from picodex.indexer.duplicates.citations import Citation
from picodex.indexer.duplicates.compare import compare
from picodex.records import Kind, Record

WORDS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
OTHER_WORDS = "red blue green yellow purple orange black white brown grey pink teal navy lime cyan gold"
TITLE = "Invented β-blocker for anaemia in type 2 diabetes: a randomised trial"
PAPER = Record(
    "a",
    TITLE,
    WORDS,
    2020,
    doi="10.1000/a",
    authors=("Müller-Placeholder, Ann", "Example, B"),
    journal="The New Invented Journal of Medicine",
    volume="12",
    issue="3",
    pages="101-9",
)
BARE = {"doi": "", "volume": "", "issue": "", "pages": ""}

SAME = {
    "case and markup": {
        "doi": "",
        "title": "INVENTED <i>beta</i> BLOCKER FOR ANEMIA IN TYPE 2 DIABETES - A RANDOMIZED TRIAL.",
    },
    "a lost Greek letter": {"doi": "", "title": TITLE.replace("β", "")},
    "a lost subtitle": {"doi": "", "title": TITLE.split(":")[0]},
    "a language note": {**BARE, "title": f"[{TITLE}]. [German]"},
    "the original title added": {**BARE, "title": f"{TITLE}. [Erfundener Betablocker bei Anämie und Diabetes]"},
    "a slip that leaves one letter": {**BARE, "title": TITLE.replace(" in ", " i ")},
    "two slips, on the same pages": {
        "doi": "",
        "abstract": "",
        "title": TITLE.replace("ted", "td").replace("ial", "al"),
        "pages": "101-109",
    },
    "a slip": {**BARE, "title": TITLE.replace("Invented", "Invemted")},
    "an abbreviated journal": {**BARE, "journal": "N Inv J Med", "abstract": ""},
    "another name of the journal": {"doi": "", "journal": "Acta Ficta"},
    "spelt-out umlaut": {**BARE, "authors": ("Mueller Placeholder A",), "abstract": ""},
    "a group first": {"doi": "", "authors": ("Invented Trial Study Group", "Müller-Placeholder, A")},
    "ahead of print": {**BARE, "year": 2019},
    "online pages": {"pages": "1-9", "year": 2019},
    "online first": {**BARE, "pages": "1-9", "year": 2019},
    "a journal's code as the issue": {**BARE, "issue": "eag, 7805975", "year": 2019},
    "a title in another language": {
        "title": "Betabloqueante inventado para la anemia en la diabetes de tipo 2",
        "abstract": OTHER_WORDS,
        "pages": "",
    },
    "a short title in another language": {"title": "Anemia en la diabetes", "abstract": OTHER_WORDS},
    "a publisher's mark of retraction": {"title": f"RETRACTED: {TITLE} (Retracted article. See vol. 13, pg. 1, 2021)"},
    "a placeholder for the abstract": {"doi": "", "abstract": "No abstract was supplied by this invented publisher."},
    "online pages with the volume added": {"doi": "", "pages": "1-9", "issue": ""},
    "a DOI's digits as the page": {**BARE, "pages": "0260000019000001", "year": 2019},
    "a title in another script": {"title": "Выдуманный препарат при анемии", "abstract": ""},
    "a note that a correction exists": {**BARE, "title": f"{TITLE}. [Erratum appears in Invented J. 2021]"},
    "a type that one database adds": {"publication_types": ("Conference Paper",)},
    "a DOI alone": {**BARE, "doi": "10.1000/a", "title": "", "authors": ()},
    "another translation": {"title": "[Quite other words for the same paper]"},
}
DOUBTFUL = {
    "a chapter with the book's DOI": {"title": "Something else entirely", "abstract": "", "pages": "", "authors": ()},
    "a conference abstract": {"doi": "", "journal": "Invented Congress", "volume": "8", "pages": "S40"},
    "a short abstract that disagrees": {"doi": "", "abstract": "Dancers received elastic bandages or nothing."},
    "another word under the same DOI": {"title": TITLE.replace("anaemia", "nausea")},
    "another prefix under the same DOI": {"title": TITLE.replace("diabetes", "postdiabetes")},
    "a university's copy with no type": {**BARE, "journal": "", "publisher": "University of Nowhere"},
    "a numbered abstract": {**BARE, "title": f"{TITLE} [abstract no: 12]"},
    "a supplement with no page": {"doi": "", "issue": "Suppl 1", "pages": ""},
    "an erratum": {**BARE, "title": f"Erratum: {TITLE}", "abstract": ""},
    "a reply": {"title": f"{TITLE}. Reply", "abstract": "", "authors": ("Other, C",)},
    "another type": {"doi": "", "title": TITLE.replace("2", "1")},
    "the next part": {"doi": "", "title": f"{TITLE}. Part II", "abstract": ""},
    "an update": {"doi": "10.1000/a.pub2", "year": 2021},
    "a neighbour in a supplement": {"title": TITLE.replace("anaemia", "uraemia"), "abstract": OTHER_WORDS},
    "a neighbour with no text": {
        "doi": "",
        "title": TITLE.replace("anaemia", "uraemia"),
        "abstract": "",
        "pages": "101",
    },
    "a title and a year alone": {**BARE, "authors": (), "abstract": "", "journal": ""},
    "a preface of the same name": {"doi": "", "pages": "xi-xii", "abstract": ""},
    "a thesis": {**BARE, "journal": "", "publication_types": ("Doctoral dissertation",)},
    "a conference paper": {**BARE, "journal": "", "publication_types": ("Conference Paper",)},
    "a preprint": {**BARE, "journal": "", "publication_types": ("Preprint",)},
    "a correction by its note": {"title": f"{TITLE} [Corrigendum]"},
    "a correction by its type": {**BARE, "publication_types": ("Published Erratum",)},
    "another abstract under the same title": {"abstract": OTHER_WORDS, "pages": ""},
    "another English title in a supplement": {"title": "Quite another subject for the same author", "abstract": ""},
    "another trial's number": {**BARE, "registry_ids": ("NCT00000002",)},
}


def verdict(changes):
    one, other = Citation(replace(PAPER, registry_ids=("NCT00000001",))), Citation(replace(PAPER, id="b", **changes))
    assert set(one.keys) & set(other.keys)
    assert compare(one, other) == compare(other, one)
    return compare(one, other)


@pytest.mark.parametrize("name", SAME)
def test_the_databases_habits_do_not_hide_a_duplicate(name):
    assert verdict(SAME[name]).merges


@pytest.mark.parametrize("name", DOUBTFUL)
def test_what_may_be_another_report_is_left_for_review(name):
    assert verdict(DOUBTFUL[name]).doubtful


@pytest.mark.parametrize(
    ("short", "long", "merges"),
    [
        ("Can J Invent", "The Canadian Journal of Inventions", True),
        ("J Invent Assoc S Afr", "Journal of the Invented Association of South Africa = Tydskrif", True),
        ("Rev Invent", "La Revue des inventions (Paris)", True),
        ("Inventions", "Inventions Care", False),
    ],
)
def test_a_journal_is_known_by_its_abbreviation(short, long, merges):
    one, other = (Citation(replace(PAPER, **BARE, journal=name)) for name in (short, long))
    assert compare(one, other).merges is merges


def test_a_registration_is_not_its_report():
    found = verdict({"kind": Kind.REGISTRATION})
    assert not (found.merges or found.doubtful)


@pytest.mark.parametrize("pair", [("vitamin A", "vitamin D"), ("part I", "part II"), ("hypotension", "hypertension")])
def test_a_letter_that_changes_the_meaning_is_no_slip(pair):
    one, other = (Citation(replace(PAPER, **BARE, title=f"{TITLE} on {words} in adults")) for words in pair)
    assert not compare(one, other).merges


def test_two_papers_of_one_author_in_a_supplement_stay_apart():
    titled = (("[An invented welcome]", "Suppl 2:27-8"), ("[An invented welcome again]", "Suppl 2:7-8"))
    one, other = (Citation(replace(PAPER, doi="", abstract="", title=title, pages=pages)) for title, pages in titled)
    assert (one.page, other.page, compare(one, other).merges) == ("27", "7", False)


@pytest.mark.parametrize("pair", [("men", "women"), ("smokers", "nonsmokers"), ("adults", "older adults")])
def test_a_dash_in_the_title_does_not_excuse_lost_letters(pair):
    title = "Invented drug–drug interactions in {} with imaginary asthma"
    one, other = (Citation(replace(PAPER, doi="", abstract="", pages="S40", title=title.format(who))) for who in pair)
    assert not compare(one, other).merges


@pytest.mark.parametrize(
    "pair", ["septic aseptic", "pyrexial apyrexial", "ileum ilium", "afferent efferent", "HBV HCV", "mucosal mucosa"]
)
@pytest.mark.parametrize("place", [{}, BARE, {"doi": "", "pages": "S40"}])
def test_two_real_words_are_never_a_typo(pair, place):
    one, other = (Citation(replace(PAPER, **place, title=f"{TITLE} in {word} disease")) for word in pair.split())
    assert compare(one, other).doubtful
    assert compare(one, other).reason.endswith("are different words")


def test_abstracts_with_other_figures_are_other_reports():
    abstracts = (f"{WORDS} {figures}" for figures in ("412 31 58.5", "1,630 3.1 30"))
    one, other = (Citation(replace(PAPER, **BARE, abstract=abstract)) for abstract in abstracts)
    assert compare(one, other).doubtful


def test_neighbours_on_a_page_that_differ_in_a_word_stay_apart():
    titles = (f"{TITLE} in {who}" for who in ("children", "adults"))
    one, other = (Citation(replace(PAPER, doi="", pages="S40", title=title)) for title in titles)
    assert compare(one, other).doubtful


def test_acronyms_one_letter_apart_are_different_words():
    one, other = (Citation(replace(PAPER, title=f"{TITLE} of {name}")) for name in ("CPAP", "XPAP"))
    assert compare(one, other).doubtful
