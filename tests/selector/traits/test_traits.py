import pytest

from picodex.annotations import Design, Sex
from picodex.records import Record, Registration
from picodex.selector.traits.design import study_design


@pytest.fixture
def traits(annotate):
    def traits(participants, title="Aspirin for migraine: a randomised trial"):
        methods = f"METHODS: {participants} They were given aspirin or placebo for 6 to 12 months."
        return annotate(title, f"{methods} RESULTS: Aspirin reduced pain.").traits

    return traits


@pytest.mark.parametrize(
    ("participants", "sex"),
    [
        ("We enrolled 60 women with migraine.", Sex.FEMALE),
        ("We enrolled 60 male patients with migraine.", Sex.MALE),
        ("We enrolled 60 men and women with migraine.", Sex.BOTH),
        ("We enrolled 60 patients (41 women) with migraine.", None),
        ("We enrolled 60 patients with migraine, of whom 41 were women.", None),
        ("We enrolled 60 patients with migraine, 68% female.", None),
        ("We enrolled 60 patients with migraine. Pregnant women were excluded.", None),
    ],
)
def test_one_sex_only_when_it_is_not_a_share(traits, participants, sex):
    assert traits(participants).sex == sex


@pytest.mark.parametrize(
    ("ages", "expected"),
    [
        ("aged 18-65 years", (18, 65)),
        ("aged between 6 months and 5 years", (0.5, 5)),
        ("aged 65 years or older", (65, None)),
        ("aged ≥ 18 years", (18, None)),
        ("younger than 12 years", (None, 12)),
        ("40 to 75 years of age", (40, 75)),
        ("aged 6-11 years or aged 12-17 years", (6, 17)),
        ("(mean age 54 years)", (None, None)),
        ("(median age 54 years, IQR 45-60 years)", (None, None)),
        ("ill for more than 2 years", (None, None)),
        ("born at a gestational age of 28-32 weeks", (None, None)),
    ],
)
def test_ages_are_limits_and_never_means_or_durations(traits, ages, expected):
    found = traits(f"We enrolled 60 patients {ages} with migraine.")
    assert (found.min_age, found.max_age) == expected


@pytest.mark.parametrize(
    ("group", "expected"),
    [("children", (None, 18)), ("infants", (None, 2)), ("adolescents", (10, 18)), ("adults", (18, None))],
)
def test_an_age_group_reaches_no_further_than_its_name(traits, group, expected):
    found = traits(f"We enrolled 60 {group} with migraine.")
    assert (found.min_age, found.max_age) == expected


def test_an_age_group_gives_no_bound_where_others_took_part_too(traits):
    assert traits("We enrolled 60 people.", "Aspirin in children and adults with migraine").max_age is None
    assert traits("We enrolled 60 people.", "Aspirin in mothers of children with migraine").max_age is None


@pytest.mark.parametrize(
    ("written", "size"),
    [
        ("A total of 1,204", 1204),
        ("A total of 12 345", 12345),
        ("One hundred and eighty-eight", 188),
        ("Forty-two", 42),
    ],
)
def test_sample_sizes_in_digits_and_words(traits, written, size):
    assert traits(f"{written} patients with migraine were randomised.").sample_size == size


@pytest.mark.parametrize(
    ("participants", "size"),
    [
        ("We planned to recruit 300 patients, but the trial closed after 84 had been randomised.", 84),
        ("The target sample size was 300 patients. In all, 84 patients were randomised.", 84),
        ("We aimed to enrol 300 patients with migraine.", None),
        ("Of 512 patients who were screened, 84 were randomised and 71 were analysed.", 84),
    ],
)
def test_the_sample_size_is_the_number_randomised(traits, participants, size):
    assert traits(participants).sample_size == size


@pytest.mark.parametrize(
    ("fields", "randomised", "design"),
    [
        ({"publication_types": ("Randomized Controlled Trial", "Review")}, 0.0, Design.RANDOMISED_TRIAL),
        ({"publication_types": ("Controlled Clinical Trial",)}, 0.95, Design.RANDOMISED_TRIAL),
        ({"publication_types": ("Controlled Clinical Trial",)}, 0.6, None),
        ({"abstract": "An open-label, randomised controlled trial."}, 0.6, Design.RANDOMISED_TRIAL),
        ({"abstract": "A non-randomised trial."}, 0.6, None),
        ({"publication_types": ("Case Reports",)}, 0.0, Design.CASE_REPORT),
        ({"abstract": "A prospective cohort study."}, 0.01, Design.COHORT),
        ({"abstract": "A prospective cohort study."}, 0.3, None),
        ({"abstract": "A case-control study within a cohort study."}, 0.01, None),
        ({"registration": Registration(design="non randomized, parallel")}, 0.9, Design.CONTROLLED_TRIAL),
        ({"registration": Registration(design="Randomised: no, single group")}, 0.9, Design.SINGLE_ARM_TRIAL),
    ],
)
def test_design_is_unknown_wherever_a_randomised_trial_might_be_lost(fields, randomised, design):
    assert study_design(Record("1", "A study", **fields), {Design.RANDOMISED_TRIAL: randomised}) == design
