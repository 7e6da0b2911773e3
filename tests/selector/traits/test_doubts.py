"""Wordings that mislead about who took part, in invented abstracts. Unknown is better than wrong."""

import pytest

TITLE = "Aspirin for migraine: a randomised trial"
RESULT = "Pain fell further with aspirin than with placebo (p = 0.01)."


@pytest.mark.parametrize(
    ("sentence", "size"),
    [
        ("In all, 310 patients were enrolled and 296 underwent randomisation to aspirin or placebo.", 296),
        ("In all, 140 patients were assigned to aspirin and 138 to placebo.", 278),
        ("Of those seen, 90 were randomly allocated to aspirin, 88 to naproxen, and 91 to placebo.", 269),
        ("Of 520 patients with migraine, 96 were randomised to aspirin or placebo.", 96),
        ("In all, 400 patients were randomly assigned to treatment, with 199 to aspirin and 201 to placebo.", 400),
        ("We enrolled 80 patients. Those aged 12 to 16 were randomly assigned to aspirin or placebo.", 80),
        ("One-hundred-and-forty-two patients were randomised to aspirin or placebo.", 142),
        ("We enrolled 246 patients, who took aspirin or placebo at random; 168 completed the study.", 246),
        ("We randomly assigned 14 clinics to aspirin or placebo.", None),
    ],
)
def test_the_number_said_to_be_randomised_outranks_any_other(annotate, sentence, size):
    assert annotate(TITLE, f"{sentence} {RESULT}").traits.sample_size == size


@pytest.mark.parametrize(
    ("sentence", "size"),
    [
        ("Ninety patients with a headache score ≥12 were randomly assigned to aspirin or placebo.", 90),
        ("Of 310 referred patients, 96 agreed to take aspirin or placebo.", None),
        ("Of 96 patients enrolled, half took aspirin and half placebo.", 96),
        ("Patients were randomised to three groups (n = 25 each) and took aspirin, naproxen or placebo.", 75),
        ("Patients were randomised to three groups of 25 patients and took aspirin, naproxen or placebo.", 75),
        ("Data were analysed for 41 patients in the aspirin group and 38 in the placebo group.", None),
        ("In this trial 212 patients received aspirin or placebo; 190 patients were valid for analysis.", 212),
        (
            "Patients were allocated to buffered aspirin (n = 33) or placebo (n = 35). "
            "Those given acetylsalicylic acid tablets slept better than those given sugar pills.",
            68,
        ),
    ],
)
def test_a_pool_a_cut_off_one_group_or_those_left_is_not_the_total(annotate, sentence, size):
    assert annotate(TITLE, f"{sentence} {RESULT}").traits.sample_size == size


@pytest.mark.parametrize(
    ("sentence", "wrong"),
    [
        ("We randomised 24 clinics to aspirin or placebo. Each clinic enrolled about 50 patients, 1,187 in all.", 50),
        ("Adults were randomised to weekly aspirin, daily aspirin or placebo, with 80 patients in each group.", 160),
    ],
)
def test_the_total_is_not_one_sites_share_or_two_groups_of_three(annotate, sentence, wrong):
    assert annotate(TITLE, f"{sentence} {RESULT}").traits.sample_size != wrong


@pytest.mark.parametrize(
    ("sentence", "possible"),
    [
        ("Of 3,480 women screened, 804 were randomised to text messaging or a leaflet.", ({None}, {None})),
        ("523 women were randomised to text messaging or a leaflet, and 511 were analysed.", ({None}, {None})),
        (
            "Clinics crossed from usual care to text messaging in random order. We included 4,506 women, "
            "2,190 during control periods and 2,316 during intervention periods.",
            ({None, 2316}, {None, 2190}),
        ),
    ],
)
def test_an_arms_size_is_not_the_whole_trials_or_the_other_arms(annotate, sentence, possible):
    tested, compared = annotate("Text messaging for smoking cessation", sentence).arms
    assert tested.size in possible[0]
    assert compared.size in possible[1]


def test_a_number_with_no_rival_needs_less_belief(annotate):
    abstract = f"Pain was scored daily. In the intention-to-treat sample (n = 46), nausea fell. {RESULT}"
    assert annotate(TITLE, abstract).traits.sample_size == 46


@pytest.mark.parametrize(
    ("people", "ages"),
    [
        ("patients aged 16-24", (16, 24)),
        ("children under five", (None, 5)),
        ("adolescents (13 to 16 years)", (13, 16)),
        ("boys aged 4 years to younger than 8 years", (4, 8)),
        ("infants aged 6-18 months", (0.5, 1.5)),
        ("children aged six to eight years", (6, 8)),
        ("children aged six months to 12 years", (0.5, 12)),
        ("mothers of infants aged 2 to 6 months", (None, None)),
    ],
)
def test_ages_are_the_participants_own(annotate, people, ages):
    traits = annotate(TITLE, f"We randomly assigned 120 {people} to aspirin or placebo. {RESULT}").traits
    assert (traits.min_age, traits.max_age) == ages


def test_the_age_of_a_subgroup_is_no_limit(annotate):
    abstract = (
        f"METHODS: We randomly assigned 120 patients to aspirin or placebo. RESULTS: {RESULT} "
        "The benefit was greatest in patients younger than 40 years."
    )
    assert annotate(TITLE, abstract).traits.max_age is None
