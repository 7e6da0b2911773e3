"""The classes that a model tags and the variants that it can be. Nothing here needs torch."""

from enum import StrEnum

from msgspec import Struct

from picodex.annotations import Facet

FACETS = tuple(Facet)
SPAN_LABELS = (*map(str, FACETS), "sex", "age", "race", "condition", "study_design", "sample_size")
SENTENCE_LABELS = ("patient", "intervention", "result", "study_design", "research_goal")
STUDY_LABELS = ("randomised-trial", "systematic-review", "review", "case-report", "protocol", "preclinical")

# What other corpora mark, by conventions of their own. They teach the encoder and inform the selector.
WORD_CLASSES = (
    *SPAN_LABELS,
    *("strict_population", "strict_intervention", "strict_outcome", "comparator", "arm", "endpoint"),
    *("prompt_arm", "prompt_outcome", "disease", "drug", "method", "enrolled", "stated_age"),
    *("indexed_condition", "indexed_treatment", "indexed_topic"),
    *("key_population", "key_intervention", "key_outcome"),  # Words for a concept that the trial is labelled with.
    *("tested_arm", "comparator_arm", "not_an_arm", "tested_size", "comparator_size", "randomised"),
)
SENTENCE_CLASSES = (
    *SENTENCE_LABELS,
    *("background", "other", "headed_method", "headed_result", "headed_conclusion", "headed_patient"),
    *("headed_intervention", "headed_design", "headed_outcome"),
)
# How one candidate can stand to another in the same record.
RELATIONS = ("narrower", "broader", "shares words", "similar name", "same arm")


class Coupling(StrEnum):
    """How sentence and keyword classes inform each other (Zhao et al. 2012, Figure 2)."""

    INDEPENDENT = "independent"
    SENTENCE_FIRST = "sentence-first"
    WORD_FIRST = "word-first"
    JOINT = "joint"


class Selection(StrEnum):
    """CS-Ind, CS-Cond and CS-Joint (Singh et al. 2017, section 2.1), and CS-Joint without partial triplets."""

    INDEPENDENT = "independent"
    CONDITIONAL = "conditional"
    JOINT = "joint"
    JOINT_COMPLETE = "joint-complete"


class ConceptVectors(StrEnum):
    """What stands beside the vector of a concept's name."""

    DEEPWALK = "deepwalk"
    RANDOM = "random"


class Decoding(Struct, frozen=True):
    """One class's two-state chain: the probability that a word must beat, and the cost of changing state."""

    threshold: float = 0.33  # F1 is best at half its own value, if probabilities are calibrated.
    switch: float = 0.0


class TaggerSettings(Struct, frozen=True):
    width: int = 112
    transformer: bool = False
    coupling: Coupling = Coupling.JOINT
    filtered: bool = False  # Whether sentences unlikely to hold key information are passed over.
    filter_threshold: float = 0.2
    spans: dict[str, Decoding] = {}
    sentences: dict[str, float] = {}
    trial_calibration: tuple[float, float] = (1.0, 0.0)  # Platt's slope and intercept.


class SelectorSettings(Struct, frozen=True):
    selection: Selection = Selection.JOINT
    vectors: ConceptVectors = ConceptVectors.DEEPWALK
    members: int = 1
    thresholds: tuple[float, float, float] = (0.4, 0.4, 0.3)
    features: tuple[str, ...] = ()  # The names of those that it reads.
    relations: int = len(RELATIONS)  # How many it reads, from the first.


class TrainingPlan(Struct, frozen=True):
    """What to train. None keeps what the base model has, or else takes the default."""

    encoder: str | None = None  # A Hugging Face or sentence-transformers model, by name or folder.
    coupling: Coupling | None = None
    filtered: bool | None = None
    selection: Selection | None = None
    vectors: ConceptVectors | None = None
    epochs: int | None = None  # Of the encoder.
    seed: int = 0
    teacher: str | None = None  # The model that is fine-tuned and then distilled, when all is learnt afresh.
