"""A term must not be met by something that only looks like it, or that MeSH merely files beside it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.api.search import open_index
from picodex.errors import UsageError
from picodex.query.expansion import opposites
from picodex.query.parse.interpreter import Interpreter
from picodex.query.parse.linker import Linker
from picodex.query.parse.listed_terms import TABLE, listed_term
from picodex.query.question import Question, Slot
from picodex.text import located_stems, stems, words
from picodex.vocabulary import Vocabulary
from tests.locations import fresh_location
from tests.query.conftest import entry
from tests.web.sites import add

TREATMENTS = (
    "Tremelimumab|Pembrolizumab|Anti-CTLA-4 antibody|Edoxaban|Argatroban|Salmeterol|Terbutaline|Sleeve gastrectomy|"
    "Total gastrectomy|Non-opioid analgesia|Oxycodone|Crystalloids|Balanced anaesthesia|Durvalumab|"
    "Acalabrutinib|Goserelin|Cetrorelix|Haloperidol|Olanzapine|TENS|Ten lessons|Sevelamer|Sodium phosphate"
).split("|")
CONDITIONS = ("pre-eclampsia", "pregnancy", "gout")


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    entries = [entry(name, f"{name} for cough, an invented trial", "cough", name) for name in TREATMENTS]
    entries += [entry(name, f"Aspirin in {name}, an invented trial", name, "Aspirin") for name in CONDITIONS]
    with fresh_location("folder", tmp_path_factory.mktemp("linking")) as location:
        add(location, entries, is_new=True)
        with open_index(location) as index:
            yield lambda **parts: {hit.id for hit in index.search_all(Question(**parts, likely=False))}


@pytest.mark.parametrize(
    ("intervention", "expected"),
    [
        ("CTLA-4 blockade", {"Tremelimumab", "Anti-CTLA-4 antibody"}),
        ("checkpoint inhibitors", {"Tremelimumab", "Pembrolizumab", "Durvalumab", "Anti-CTLA-4 antibody"}),
        ("PD-L1 inhibitors", {"Durvalumab"}),
        ("PD-(L)1 inhibitors", {"Durvalumab", "Pembrolizumab"}),
        ("BTK inhibitors", {"Acalabrutinib"}),
        ("GnRH antagonists", {"Cetrorelix"}),
        ("first-generation antipsychotics", {"Haloperidol"}),
        ("phosphate binders", {"Sevelamer"}),
        ("TENS", {"TENS"}),
        ("NOACs", {"Edoxaban"}),
        ("long-acting β2 agonists", {"Salmeterol"}),
        ("gastric sleeve", {"Sleeve gastrectomy"}),
        ("opioid", {"Oxycodone"}),
        ("balanced crystalloids", {"Crystalloids"}),
    ],
)
def test_a_term_finds_what_it_names_and_no_more(found, intervention, expected):
    assert found(intervention=intervention) == expected


def test_a_group_of_people_is_found_by_its_state(found):
    assert found(population="expectant mothers") == {"pre-eclampsia", "pregnancy"}


@pytest.mark.parametrize("text", ["cortico*", "Does exercis$ help asthma?"])
def test_truncation_is_refused(found, text):
    with pytest.raises(UsageError, match="truncation"):
        found(question=text)


def test_a_star_in_a_name_is_no_truncation(found):
    assert found(population="gout with HLA-B*5801") == {"gout"}


def test_an_ordinary_word_is_not_an_abbreviation():
    linker = Linker(Vocabulary.bundled())
    assert [link.name for link in linker.whole("sham").links] == ["Placebos"]
    assert linker.whole("HADS") is None
    assert not any(piece.links for piece in linker.pieces("routine pads", 0, 12, [], Slot.INTERVENTION))


@pytest.mark.parametrize(
    ("text", "reverse"),
    [
        ("Hodgkin lymphoma", "non-Hodgkin"),
        ("surgery", "nonsurgical"),
        ("NSCLC", "small cell"),
        ("NIV", "invasive ventilation"),
    ],
)
def test_a_term_knows_its_reverse(text, reverse):
    interpreter = Interpreter(Vocabulary.bundled())
    ((term,),) = interpreter.understand(Question(population=text)).groups()
    assert tuple(stems(words(reverse))) in opposites(term, interpreter.linker)


def test_no_wording_is_listed_for_two_terms():
    lines = [line for line in TABLE.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]
    for line in lines:
        wordings = re.split(" [=<] ", line)[0].split(" | ")
        for wording in wordings:
            assert wording[0] == "+" or listed_term(wording).synonyms[0] == wordings[0], wording


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((text, None) for text in ("pump", "counter", "inject", "SGLT3 inhibitors")),
        ("exergames", "Exergaming"),
        ("NK1 antagonists", "Neurokinin-1 Receptor Antagonists"),
        ("osteoperosis", "Osteoporosis"),
        ("alzhiemers", "Alzheimer Disease"),
    ],
)
def test_a_near_concept_is_taken_only_if_it_says_the_same(text, name):
    ((term,),) = Interpreter(Vocabulary.bundled()).understand(Question(intervention=text)).groups()
    assert (term.concept and term.concept.name) == name


@pytest.mark.parametrize("name", ["umeclidinium", "bempedoic acid", "boceprevir", "inclisiran", "insulin degludec"])
def test_a_drug_is_shown_by_its_usual_name(name):
    vocabulary = Vocabulary.bundled()
    assert vocabulary.usual_name(vocabulary.lookup(name)[0]) == name


@given(st.lists(st.sampled_from(["non", "Non-", "the", "steroidal", "β", "anon", "cannon", ","])).map(" ".join))
def test_stems_are_the_same_with_and_without_their_places(text):
    assert [stem for stem, _, _ in located_stems(text)] == stems(words(text))
