"""Arms, their roles and their sizes, in invented trials."""

import re

import numpy as np
import pytest

from picodex.records import Record
from picodex.selector.settings import WORD_CLASSES
from picodex.selector.tagger.arms import ARM_CLASSES, find_arms


@pytest.fixture
def arms(annotator):
    def arms(title, abstract):
        record = Record("1", title, abstract)
        (found,) = annotator.annotate([record])
        names = {concept.id: concept.name for concept in found.concepts["intervention"]}
        return [
            (arm.role, record.text[arm.start : arm.end].lower(), [names[c] for c in arm.concepts], arm.size)
            for arm in found.arms
        ]

    return arms


def interventions(annotation):
    return {concept.name for concept in annotation.concepts["intervention"]}


def test_each_arm_has_its_role_words_concepts_and_size(arms):
    assert arms(
        "Colchicine for gout: a randomised trial",
        "Adults with gout were randomly assigned to colchicine (n = 61) or placebo (n = 58). Pain was less with "
        "colchicine than with placebo.",
    ) == [("intervention", "colchicine", ["Colchicine"], 61), ("comparator", "placebo", ["Placebos"], 58)]


def test_the_reference_drug_is_the_comparator(arms):
    found = arms(
        "Edoxaban compared with warfarin in atrial fibrillation: a randomised trial",
        "We tested whether edoxaban is non-inferior to warfarin. Patients were randomised to edoxaban or warfarin.",
    )
    assert [(role, words) for role, words, *_ in found] == [("intervention", "edoxaban"), ("comparator", "warfarin")]


def test_an_intervention_that_the_vocabulary_does_not_name_gets_its_nearest_concept(arms):
    (_, words, tested, _), (_, _, compared, _) = arms(
        "Erector spinae plane block after thoracotomy: a randomised trial",
        "Sixty patients were randomised to an erector spinae plane block or usual care. Pain scores were lower.",
    )
    assert (words, tested, compared) == ("erector spinae plane block", ["Nerve Block"], ["Standard of Care"])


@pytest.mark.parametrize(
    "patients",
    [
        "Patients with gout who were not taking allopurinol",
        "Patients with gout treated without allopurinol",
        "Patients with gout that had not responded to allopurinol",
        "All patients had gout and received allopurinol. They",
    ],
)
def test_what_was_withheld_given_before_or_given_to_all_is_no_intervention(annotate, patients):
    found = annotate(
        "Acupuncture for gout: a randomised trial",
        f"{patients} were randomly assigned to acupuncture or usual care. The primary outcome was pain.",
    )
    assert any("Acupuncture" in name for name in interventions(found))
    assert "Allopurinol" not in interventions(found)


def test_a_review_has_no_arms(annotate):
    assert annotate("Aspirin versus placebo for migraine", publication_types=("Systematic Review",)).arms == ()


def test_the_number_randomised_is_the_sum_of_the_arms_where_no_total_is_given(annotate):
    abstract = "Patients with migraine were randomised to aspirin (n = 41) or placebo (n = 43). Aspirin reduced pain."
    assert annotate("Aspirin for migraine: a randomised trial", abstract).traits.sample_size == 84


def test_an_arm_never_has_the_concept_of_its_opposite(arms):
    tested, compared = arms(
        "Non-invasive ventilation versus invasive ventilation in pneumonia: a randomised trial",
        "Patients were randomised to non-invasive ventilation (n = 40) or invasive ventilation (n = 42).",
    )
    assert "Noninvasive Ventilation" in tested[2]
    assert "Noninvasive Ventilation" not in compared[2]


@pytest.mark.parametrize("drug", ["zorvalimab", "belafibranor"])
def test_a_new_drug_is_not_taken_for_one_with_a_like_name(annotate, drug):
    found = annotate(
        f"{drug} for cholangitis: a randomised trial", f"Sixty patients were randomised to {drug} or placebo."
    )
    assert not [concept.name for concept in found.concepts["intervention"] if concept.id.startswith("C")]


def test_a_size_may_share_its_brackets_with_a_dose(arms):
    found = arms(
        "Colchicine for gout: a randomised trial",
        "Adults with gout were randomly assigned to colchicine (0.5 mg daily, n = 61) or placebo (58 patients).",
    )
    assert [size for *_, size in found] == [61, 58]


@pytest.mark.parametrize(
    ("title", "abstract", "names"),
    [
        pytest.param(
            "Treating port-wine stains: a randomised trial",
            "Children were randomised to pulsed dye laser (PDL) or sham treatment. Redness fell more after PDL. "
            "PDL was well tolerated, and PDL was preferred by parents.",
            ["pulsed dye laser (pdl)", "sham treatment"],
            id="an abbreviation has its long form",
        ),
        pytest.param(
            "Radiotherapy for keloids: a randomised trial",
            "Adults were randomised to early radiotherapy or no radiotherapy. "
            "Radiotherapy reduced recurrence, and radiotherapy was safe.",
            ["early radiotherapy", "no radiotherapy"],
            id="a name tells its arm from the other",
        ),
    ],
)
def test_an_arm_gets_its_most_telling_name(arms, title, abstract, names):
    assert [words for _, words, *_ in arms(title, abstract)] == names


def test_a_name_keeps_the_fainter_words_at_its_ends(arms):
    (_, words, *_), _ = arms(
        "Low back pain: a randomised trial",
        "Patients were randomised to individually tailored motor control exercise or brief general practitioner "
        "advice. Pain fell.",
    )
    assert words.endswith("tailored motor control exercise")


def test_a_randomised_trial_takes_faint_words_for_its_missing_comparator(arms):
    found = arms(
        "Tai chi for insomnia: a randomised trial",
        "Sixty adults were randomised. Sleep improved more with tai chi than in the comparison group.",
    )
    assert [(role, words) for role, words, *_ in found] == [
        ("intervention", "tai chi"),
        ("comparator", "comparison group"),
    ]


def test_a_remedy_gets_its_class_although_their_names_are_unlike(arms):
    (_, _, tested, _), _ = arms(
        "Shenlingtang for chronic cough: a randomised trial",
        "Patients were randomised to Shenlingtang or placebo. The decoction reduced cough.",
    )
    assert tested == ["Drugs, Chinese Herbal"]


def test_a_further_arm_takes_no_faint_guess(annotate):
    found = annotate(
        "Acupuncture or pulsed cuff inflation for knee pain: a randomised trial",
        "Adults were randomised to acupuncture, pulsed cuff inflation or usual care. "
        "Acupuncture and pulsed cuff inflation both eased pain.",
    )
    assert "Inflation, Economic" not in interventions(found)


@pytest.fixture
def named(annotator):
    def named(text, believed):
        """The arms, given the tagger's belief in each role for some phrases."""
        (document,) = annotator.reader.read_all([text], [0])
        beliefs = np.zeros((len(document.tokens), len(WORD_CLASSES)), np.float32)
        for phrase, roles in believed.items():
            for found in re.finditer(re.escape(phrase), text):
                beliefs[slice(*document.tokens.starts.searchsorted(found.span())), ARM_CLASSES] = roles
        return [(arm.role, text[slice(*arm.place)]) for arm in find_arms(document, beliefs, is_randomised=True)]

    return named


@pytest.mark.parametrize("comparator", ["no splint", "splint alone"])
def test_a_name_keeps_the_word_that_says_what_was_left_out(named, comparator):
    found = named(f"They had physiotherapy or {comparator}.", {"physiotherapy": (0.9, 0), "splint": (0, 0.9)})
    assert found == [(0, "physiotherapy"), (1, comparator)]


def test_a_name_does_not_begin_in_the_middle_of_a_long_form(named):
    found = named("They had naproxen and codeine (AC) or placebo. Pain fell on AC.", {"AC": (0.9, 0)})
    assert found == [(0, "AC")]


def test_an_arm_is_named_by_the_words_that_are_surest_of_its_role(named):
    believed = {"yoga": (0.9, 0), "short walks": (0.4, 0.5), "brief walks": (0, 0.7)}
    assert named("They had yoga or short walks (brief walks).", believed) == [(0, "yoga"), (1, "brief walks")]


@pytest.mark.parametrize(
    ("yoga", "swimming", "is_an_arm"),
    [((0.9, 0), (0.4, 0), False), ((0.45, 0), (0.4, 0), True), ((0.9, 0), (0.35, 0.3), False)],
)
def test_a_further_arm_must_be_sure_of_its_role_or_nearly_as_strong_as_the_first(named, yoga, swimming, is_an_arm):
    found = named("They had yoga, swimming or placebo.", {"yoga": yoga, "swimming": swimming, "placebo": (0, 0.9)})
    assert ((0, "swimming") in found) is is_an_arm


def test_of_two_active_arms_the_less_surely_tested_is_the_comparator(named):
    found = named("They had yoga or swimming.", {"yoga": (0.9, 0), "swimming": (0.7, 0.1)})
    assert found == [(0, "yoga"), (1, "swimming")]
