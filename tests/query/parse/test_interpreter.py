import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.errors import UsageError
from picodex.query.parse.interpreter import Interpreter
from picodex.query.parse.listed_terms import listed_terms
from picodex.query.parse.stop_words import OTHER_READINGS
from picodex.query.question import Question, Slot
from picodex.query.terms import How, Use
from picodex.text import words
from picodex.vocabulary import Vocabulary

ASTHMA, DIABETES_2, ASPIRIN, CLOPIDOGREL = "D001249", "D003924", "D001241", "D000077144"


@pytest.fixture(scope="module")
def understand():
    interpreter = Interpreter(Vocabulary.bundled())
    return lambda **parts: interpreter.understand(Question(**parts))


def filtering(understanding):
    return [(group[0].slot[0], list(dict.fromkeys(term.text for term in group))) for group in understanding.groups()]


def concepts(understanding):
    return [[term.concept and term.concept.id for term in group] for group in understanding.groups()]


@pytest.mark.parametrize(
    ("text", "concept"),
    [
        ("high blood pressure", "D006973"),
        ("heart attack", "D009203"),
        ("copd", "D029424"),
        ("oesophageal cancer", "D004938"),
        ("Diabetes Mellitus, Type 2", DIABETES_2),
        ("children with severe asthma", ASTHMA),
        ("d001249", ASTHMA),
    ],
)
def test_ordinary_wording_links(understand, text, concept):
    assert concepts(understand(population=text)) == [[concept]]


@pytest.mark.parametrize(("typed", "concept"), [("astma", ASTHMA), ("myocardial infraction", "D009203")])
def test_a_slip_links_and_keeps_its_own_words(understand, typed, concept):
    ((term,),) = understand(population=typed).groups()
    assert (term.concept.id, term.concept.how, term.text) == (concept, How.SPELLING, typed)
    assert len(term.stems) == len(typed.split())


def test_a_common_word_is_no_slip(understand):
    assert all(
        term.concept is None or term.concept.how is not How.SPELLING for term in understand(outcome="walked").terms
    )


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (
            {"population": "adults with type 2 diabetes and kidney disease"},
            [("p", ["type 2 diabetes"]), ("p", ["kidney disease"])],
        ),
        ({"population": "breast and ovarian cancer"}, [("p", ["breast cancer", "ovarian cancer"])]),
        ({"population": "smokers or patients with COPD"}, [("p", ["smokers", "COPD"])]),
        ({"population": "pregnant women with gestational diabetes"}, [("p", ["gestational diabetes"])]),
        ({"population": "asthma without diabetes"}, [("p", ["asthma"])]),
        ({"population": "non-diabetic adults with asthma"}, [("p", ["asthma"])]),
        ({"population": ("asthma", "children")}, [("p", ["asthma", "children"])]),
        ({"population": "children with asthma or adults with COPD"}, [("p", ["asthma", "COPD"])]),
        ({"population": "asthma in children or COPD in adults"}, [("p", ["asthma", "COPD"])]),
        ({"population": "asthma with mild or moderate anaemia"}, [("p", ["asthma"]), ("p", ["anaemia"])]),
        ({"population": "hepatitis B or C"}, [("p", ["hepatitis B", "hepatitis C"])]),
        ({"population": "HIV-negative adults with tuberculosis"}, [("p", ["tuberculosis"])]),
        ({"population": "asthma in adults who don't have diabetes"}, [("p", ["asthma"])]),
        ({"population": "adults without diabetes, with hypertension"}, [("p", ["hypertension"])]),
        ({"population": "children with ALL"}, [("p", ["ALL"])]),
        ({"population": "pain associated with endometriosis"}, [("p", ["endometriosis"])]),
        ({"population": "gout; also obesity, adults; without diabetes"}, [("p", ["gout"])]),
        (
            {"intervention": "(warfarin or aspirin) plus clopidogrel"},
            [("i", ["warfarin", "aspirin"]), ("i", ["clopidogrel"])],
        ),
        ({"intervention": "warfarin versus aspirin"}, [("i", ["warfarin"])]),
        ({"intervention": "inhaled fluticasone propionate"}, [("i", ["fluticasone"])]),
        ({"intervention": "timolol eye drops"}, [("i", ["timolol"])]),
        ({"question": "Laparoscopy versus open repair of hernia"}, [("i", ["Laparoscopy"]), ("p", ["hernia"])]),
        ({"population": "adults with heart\nfailure with or\nwithout gout"}, [("p", ["heart failure"])]),
        ({"question": "Aspirin for heart\r\nfailure"}, [("i", ["Aspirin"]), ("p", ["heart failure"])]),
        ({"population": "gout", "intervention": "mechanical methods"}, [("p", ["gout"])]),
        (
            {"population": "gout", "intervention": "cranberry products"},
            [("p", ["gout"]), ("i", ["cranberry products"])],
        ),
        ({"population": "gout", "intervention": "hormonal therapy"}, [("p", ["gout"]), ("i", ["hormonal"])]),
        ({"population": "lung cancer survivors"}, [("p", ["lung cancer"])]),
        ({"question": "The NSAID naproxen for gout"}, [("i", ["naproxen"]), ("p", ["gout"])]),
        ({"question": "Zinc for diarrhoea in Peru"}, [("i", ["Zinc"]), ("p", ["diarrhoea"])]),
        ({"population": "children in Africa", "intervention": "zinc"}, [("i", ["zinc"])]),
        ({"intervention": "inhaled NO"}, [("i", ["NO"])]),
        ({"intervention": "opioid-free anaesthesia"}, [("i", ["anaesthesia"])]),
        ({"intervention": "warfarin (5 mg) or aspirin"}, [("i", ["warfarin", "aspirin"])]),
        ({"intervention": "warfarin or aspirin plus clopidogrel"}, [("i", ["warfarin", "aspirin"])]),
        ({"intervention": "aspirin for 3 months or clopidogrel for 6 months"}, [("i", ["aspirin", "clopidogrel"])]),
        ({"intervention": "aspirin for stroke or clopidogrel"}, [("i", ["aspirin", "clopidogrel"])]),
        (
            {"intervention": "warfarin versus placebo", "require": ("comparator",)},
            [("i", ["warfarin"]), ("c", ["placebo"])],
        ),
        ({"question": "What is the best treatment for migraine?"}, [("p", ["migraine"])]),
        ({"question": "Steroids for eczema and psoriasis"}, [("i", ["Steroids"]), ("p", ["eczema", "psoriasis"])]),
        ({"question": "Placebo versus aspirin for stroke"}, [("i", ["aspirin"]), ("p", ["stroke"])]),
        ({"question": "Exercise for depression in adults"}, [("i", ["Exercise"]), ("p", ["depression"])]),
        ({"question": "budesonide for copd in adults"}, [("i", ["budesonide"]), ("p", ["copd"])]),
        (
            {"question": "Vitamin D for preventing falls in older people"},
            [("i", ["Vitamin D"]), ("p", ["preventing falls"])],
        ),
        (
            {"question": "Fluoxetine for depression or for anxiety"},
            [("i", ["Fluoxetine"]), ("p", ["depression", "anxiety"])],
        ),
        ({"intervention": "aspirin or clopidogrel"}, [("i", ["aspirin", "clopidogrel"])]),
        ({"intervention": ("aspirin", "clopidogrel")}, [("i", ["aspirin", "clopidogrel"])]),
        ({"intervention": "aspirin plus clopidogrel"}, [("i", ["aspirin"]), ("i", ["clopidogrel"])]),
        ({"intervention": "aspirin, warfarin and heparin"}, [("i", ["aspirin", "warfarin", "heparin"])]),
        ({"intervention": "insulin with or without metformin"}, [("i", ["insulin"])]),
        ({"intervention": "warfarin compared with aspirin"}, [("i", ["warfarin"])]),
        ({"intervention": "interventions for", "population": "asthma"}, [("p", ["asthma"])]),
        ({"population": "children", "intervention": "aspirin", "outcome": "mortality"}, [("i", ["aspirin"])]),
        ({"population": "children", "outcome": "mortality"}, [("p", ["children"])]),
        ({"comparator": "placebo", "outcome": "mortality"}, [("c", ["placebo"]), ("o", ["mortality"])]),
        (
            {"population": "asthma", "outcome": "mortality", "require": ("outcome",)},
            [("p", ["asthma"]), ("o", ["mortality"])],
        ),
    ],
)
def test_only_the_cores_filter(understand, parts, expected):
    assert filtering(understand(**parts)) == expected


@pytest.mark.parametrize("text", ["asthma without diabetes", "asthma with no history of diabetes"])
def test_what_is_negated_demotes(understand, text):
    assert [term.text for term in understand(population=text).used(Use.DEMOTE)] == ["diabetes"]


def test_what_is_prevented_has_any_role(understand):
    ((term,),) = understand(population="prevention of stroke").groups()
    assert term.any_role


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (
            "In adults with asthma, does budesonide compared with placebo reduce mortality?",
            {"adults": "p", "asthma": "p", "budesonide": "i", "placebo": "c", "mortality": "o"},
        ),
        ("Antibiotics for otitis media in children", {"Antibiotics": "i", "otitis media": "p", "children": "p"}),
        ("What is the effect of exercise on depression?", {"exercise": "i", "depression": "o"}),
        (
            "Is mortality lower with aspirin plus heparin than with warfarin?",
            {"mortality": "o", "aspirin": "i", "heparin": "i", "warfarin": "c"},
        ),
        (
            "Aspirin to prevent stroke in atrial fibrillation",
            {"Aspirin": "i", "stroke": "o", "atrial fibrillation": "p"},
        ),
        ("Surgery for carcinoma in situ", {"Surgery": "i", "carcinoma in situ": "p"}),
        (
            "To assess the effects of swimming for people with scoliosis.",
            {"swimming": "i", "scoliosis": "p"},
        ),
        ("Can valerian treat tinnitus?", {"valerian": "i", "tinnitus": "p"}),
        (
            "Is fatigue reduced by modafinil in sarcoidosis?",
            {"fatigue": "o", "modafinil": "i", "sarcoidosis": "p"},
        ),
        ("Zorblaxin for gout: a randomised controlled trial", {"Zorblaxin": "i", "gout": "p"}),
        ("predisolone for sarcoidossis", {"predisolone": "i", "sarcoidossis": "p"}),
        ("budesonide asthma", {"asthma": "p", "budesonide": "i"}),
    ],
)
def test_a_whole_question_is_split(understand, question, expected):
    terms = understand(question=question).terms
    assert {term.text: term.slot[0] for term in terms if term.use is not Use.NONE} == expected


def test_an_abbreviation_is_read_by_its_part_and_shows_its_other_readings(understand):
    (population,), (intervention,) = understand(population="MI", intervention="MI").groups()
    assert (population.concept.name, intervention.concept.name) == (
        "Myocardial Infarction",
        "Motivational Interviewing",
    )
    assert intervention.concept in population.other_readings
    assert all(Vocabulary.bundled().heading(name) for names in OTHER_READINGS.values() for name in names)


def test_a_drug_group_is_any_of_its_classes(understand):
    assert concepts(understand(intervention="acid suppression or aspirin")) == [["D054328", "D006635", ASPIRIN]]
    named = {name for term in listed_terms().values() for name in (*term.concepts, term.heading) if name}
    assert all(map(Vocabulary.bundled().lookup, named))


def test_a_reading_can_be_chosen_or_removed(understand):
    assert concepts(understand(intervention="aspirin", readings={"Aspirin": CLOPIDOGREL})) == [[CLOPIDOGREL]]
    assert concepts(understand(intervention="aspirin", readings={"aspirin": ""})) == [[None]]
    with pytest.raises(UsageError, match="D0 is not a concept"):
        understand(intervention="aspirin", readings={"aspirin": "D0"})


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"population": "  "}, "empty"),
        ({"population": "the patients"}, "nothing to search"),
        ({"question": "a" * 10_001}, "10,000"),
        ({"population": "asthma", "since": 2020, "until": 2010}, "swap"),
        ({"population": "asthma", "require": (Slot.OUTCOME,)}, "outcome is required"),
        ({"population": "asthma", "sort": "colour"}, "not valid"),
    ],
)
def test_a_question_that_cannot_be_searched_is_refused(understand, parts, message):
    with pytest.raises(UsageError, match=message):
        understand(**parts)


CONTENT = ["asthma", "aspirin", "zorblax", "severe", "children", "heart", "failure", "ovarian", "cancer", "β", "2"]
JOINTS = [
    "and",
    "or",
    "with",
    "without",
    "for",
    "in",
    "versus",
    ",",
    "(",
    ")",
    "/",
    "with or without",
    "comparing",
    "to",
]


@given(st.lists(st.sampled_from(CONTENT + JOINTS), max_size=12), st.sampled_from(["question", *Slot]))
def test_no_word_is_dropped(understand, said, part):
    terms = understand(**{str(part): " ".join(["warfarin", *said])}).terms
    kept = {word for term in terms for word in words(term.text)}
    assert {word for text in said if text in CONTENT for word in words(text)} <= kept


@given(st.lists(st.sampled_from(CONTENT), min_size=1, max_size=6, unique=True), st.sampled_from(["question", *Slot]))
def test_words_without_a_joining_word_are_never_alternatives(understand, said, part):
    groups = understand(**{str(part): " ".join(["warfarin", *said])}).groups()
    assert all(len({term.text for term in group}) == 1 for group in groups)


@given(st.text(max_size=60))
def test_any_text_is_understood_or_refused(understand, text):
    try:
        assert understand(question=text, population=text).groups()
    except UsageError:
        assert not any(word.isalpha() and len(word) > 12 for word in words(text))
