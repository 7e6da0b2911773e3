"""A study's traits, which filters read, and its facts, which a table of included studies shows."""

from msgspec.structs import replace

from picodex.annotations import Arm, Design, Fact, Facts, Sex, Traits
from picodex.records import Record
from picodex.selector.candidates.document_features import HARDLY_A_TRIAL, DocumentFeatures
from picodex.selector.traits.age import find_ages
from picodex.selector.traits.countries import find_countries
from picodex.selector.traits.design import WITHOUT_PARTICIPANTS
from picodex.selector.traits.methods import find_blinding, find_cluster, find_crossover, find_follow_up
from picodex.selector.traits.results import find_effect, find_finding, find_primary_outcome
from picodex.selector.traits.sample_size import find_sample_size
from picodex.selector.traits.sentences import Abstract
from picodex.selector.traits.sex import find_sex
from picodex.vocabulary import Vocabulary

_REGISTERED_SEXES = {"all": Sex.BOTH, "female": Sex.FEMALE, "male": Sex.MALE}
_TRIALS = (Design.RANDOMISED_TRIAL, Design.CONTROLLED_TRIAL, Design.SINGLE_ARM_TRIAL, Design.PROTOCOL)
_LARGEST_SHARE = 0.85  # Of a trial in one arm. An allocation of 5 to 1 is the most uneven in common use.


def describe_study(
    record: Record, features: DocumentFeatures, design: Design | None, vocabulary: Vocabulary
) -> tuple[Traits, Facts]:
    """What a registry states in fields of its own is taken as it is. Most facts are sought only in possible trials."""
    if design in WITHOUT_PARTICIPANTS:
        return Traits(design), Facts()
    if registration := record.registration:
        size, stated_ages, sex = None, None, _REGISTERED_SEXES.get(registration.sex.lower())
        traits = Traits(design, sex, registration.min_age, registration.max_age, registration.enrollment)
    else:
        size, ages = find_sample_size(features), find_ages(features)
        low, high, stated_ages = (ages.low, ages.high, Fact(ages.start, ages.end)) if ages else (None, None, None)
        traits = Traits(design, find_sex(features), low, high, int(size.value) if size else None)
    if features.trial_logit < HARDLY_A_TRIAL and design not in _TRIALS:
        return traits, Facts(size, stated_ages)
    abstract = Abstract(record, features)
    primary_outcome = find_primary_outcome(abstract)
    return traits, Facts(
        sample_size=size,
        ages=stated_ages,
        countries=find_countries(abstract, features.document, vocabulary),
        blinding=find_blinding(abstract),
        cluster=find_cluster(abstract),
        crossover=find_crossover(abstract),
        follow_up=find_follow_up(abstract),
        primary_outcome=primary_outcome,
        finding=find_finding(abstract),
        effect=find_effect(abstract, primary_outcome),
    )


def with_possible_sizes(arms: tuple[Arm, ...], facts: Facts) -> tuple[Arm, ...]:
    """A number as large as the whole trial is no arm's size, unless everyone crosses over to every arm."""
    if not facts.sample_size or facts.crossover or len(arms) < 2:
        return arms
    largest = _LARGEST_SHARE * int(facts.sample_size.value)
    return tuple(replace(arm, size=None) if arm.size and arm.size > largest else arm for arm in arms)
