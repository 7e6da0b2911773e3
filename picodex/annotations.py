"""What the annotator says of a record. Offsets count characters in `Record.text`, end exclusive."""

from enum import StrEnum

from msgspec import Struct

from picodex.records import Frozen

LIKELY_TRIAL = 0.5  # The `trial_probability` from which a record counts as a randomised trial.


class Facet(StrEnum):
    """A role in a trial. Comparators are among the interventions."""

    POPULATION = "population"
    INTERVENTION = "intervention"
    OUTCOME = "outcome"


class ArmRole(StrEnum):
    INTERVENTION = "intervention"
    COMPARATOR = "comparator"


class Design(StrEnum):
    """Study designs, the strongest evidence first."""

    SYSTEMATIC_REVIEW = "systematic-review"
    RANDOMISED_TRIAL = "randomised-trial"
    CONTROLLED_TRIAL = "controlled-trial"
    SINGLE_ARM_TRIAL = "single-arm-trial"
    COHORT = "cohort"
    CASE_CONTROL = "case-control"
    CROSS_SECTIONAL = "cross-sectional"
    CASE_REPORT = "case-report"
    PROTOCOL = "protocol"
    REVIEW = "review"
    PRECLINICAL = "preclinical"


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"
    BOTH = "both"


class Selected(Struct, frozen=True):
    """A concept chosen for a facet, with the passages that support it."""

    id: str
    name: str
    score: float
    spans: tuple[tuple[int, int], ...]


class Triplet(Struct, frozen=True):
    """Concept ids that describe the trial together. Any but one may be unspecified."""

    population: str | None
    intervention: str | None
    outcome: str | None
    score: float


class Arm(Struct, frozen=True):
    """A group of the trial, by the words that name what it was given. A bare "control group" has no concepts."""

    role: ArmRole
    start: int
    end: int
    concepts: tuple[str, ...] = ()  # Each is also among the annotation's interventions.
    size: int | None = None


class Span(Struct, frozen=True):
    start: int
    end: int
    label: str


class Sentence(Struct, frozen=True):
    start: int
    end: int
    labels: tuple[str, ...]


class Traits(Frozen, frozen=True):
    """Facts to filter by. None is unknown; ages are in years, and one bound may be known alone."""

    design: Design | None = None
    sex: Sex | None = None
    min_age: float | None = None
    max_age: float | None = None
    sample_size: int | None = None


class Fact(Struct, frozen=True):
    """The words that state something. `value` is their standard form, or empty where the words are the answer."""

    start: int
    end: int
    value: str = ""

    def stated_in(self, text: str) -> str:
        """What a table shows for this fact."""
        return self.value or text[self.start : self.end]


class Facts(Frozen, frozen=True):
    """What a table of included studies needs. A fact that is not stated, or is in doubt, is left out."""

    sample_size: Fact | None = None  # The words behind `Traits.sample_size`.
    ages: Fact | None = None  # The words behind `Traits.min_age` and `max_age`.
    countries: tuple[Fact, ...] = ()  # Each value is a country's name.
    blinding: Fact | None = None  # "open-label", "single-blind", "double-blind" or "triple-blind".
    cluster: Fact | None = None  # Groups of people were randomised.
    crossover: Fact | None = None
    follow_up: Fact | None = None
    primary_outcome: Fact | None = None
    finding: Fact | None = None  # The authors' own concluding sentence.
    effect: Fact | None = None  # The main effect estimate with its confidence interval, as written.


class Annotation(Struct, frozen=True):
    trial_probability: float
    concepts: dict[Facet, tuple[Selected, ...]]  # Every facet is a key. Best first.
    triplets: tuple[Triplet, ...]  # Best first.
    spans: tuple[Span, ...]
    sentences: tuple[Sentence, ...]
    traits: Traits
    # Every concept that the text names, in any role or none, with how often. Recall rests on these.
    mentions: dict[str, int]
    arms: tuple[Arm, ...] = ()  # Interventions first.
    facts: Facts = Facts()

    @property
    def is_likely_trial(self) -> bool:
        return self.trial_probability >= LIKELY_TRIAL

    def arms_in(self, role: ArmRole) -> list[Arm]:
        return [arm for arm in self.arms if arm.role is role]

    def arms_named(self, role: ArmRole, text: str) -> str:
        """What a table shows for the arms of one role: their words in the record's text, and their sizes."""
        return "; ".join(text[a.start : a.end] + (f" (n = {a.size})" if a.size else "") for a in self.arms_in(role))
