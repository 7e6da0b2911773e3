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


def test_an_age_group_in_the_title_gives_a_generous_bound(traits):
    assert traits("We enrolled 60 children.", "Aspirin in children with migraine").max_age == 21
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
