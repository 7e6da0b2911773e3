"""What sort of thing a concept is, from its place in MeSH's trees. Every tree prefix that picodex uses is here.

A semantic type is a tuple of tree prefixes, so types are joined with +.
"""

from collections.abc import Iterable

from picodex.vocabulary.graph import Graph

SemanticType = tuple[str, ...]

CONDITION = ("C", "F03")  # Diseases, injuries, symptoms and mental disorders.
SYMPTOM = ("C23",)
SUBSTANCE = ("D",)
PREPARATION = ("D26",)  # Dosage forms, placebos and combinations.
DRUG_ACTION = ("D27",)
# Treatments, anaesthesia, surgery, dentistry and psychotherapy.
PROCEDURE = ("E02", "E03", "E04", "E06", "F04")
DEVICE = ("E07",)
ORGANISM = ("B",)
PEOPLE = ("M",)
PUBLICATION_TYPE = ("V",)
PLACE = ("Z",)

# Diseases, drugs, techniques, psychology and people: what a reviewer most likely means.
CLINICAL = ("C", "D", "E", "F", "M")
ILLNESS_OR_CARE = ("C", "E", "F")
# Animals, plants, the humanities, publication types and places.
NOT_MEDICAL = ("B01", "B02", "K", "V", "Z")
# MeSH files depression and anxiety under behaviour. These are longer than a tree top, so use `is_mental_symptom`.
_MENTAL_SYMPTOMS = ("F01.145.126", "F01.470.132")
_DRUG_COMBINATIONS = ("D26.310",)

# What the fields of a trial's registration can name.
REGISTERED_POPULATION = ("C", "F01", "F03", "E04", "G08", "B04")
REGISTERED_INTERVENTION = (*SUBSTANCE, *PROCEDURE, *DEVICE, "G07", "G11", "I02", "I03", "J02", "N02")
REGISTERED_OUTCOME = ("C", "E01", "F", "G03", "G07", "G08", "G09", "G10", "G11", "G14", "I01", "I03", "N01", "N05")

# The types that models take as features. Their order is part of the trained weights.
FEATURE_TYPES: tuple[SemanticType, ...] = tuple(
    tuple(prefixes.split())
    for prefixes in (
        *("A", "B", "C", "C23", "C04", "C01", "D", "D27", "D08 D12 D06", "E01", "E02", "E03 E04 E06", "E05", "E07"),
        *("F01", "F02", "F03", "F04", "G", "G07 G08 G09 G10 G11 G14", "H K L V", "I", "J", "M", "N02", "N", "Z"),
    )
)

# The tree top that stands for a branch of UMLS's Semantic Network. The first that fits counts.
UMLS_BRANCHES = (
    ("B2.2.1.2.1.1", "F03"),  # Mental or behavioural dysfunction.
    ("B2.2.1.2.1.2", "C04"),  # Neoplastic process.
    ("B2.2.1.2", "C23"),  # Pathologic function.
    ("B2.3", "C26"),  # Injury or poisoning.
    ("A2.2.2", "C23"),  # Sign or symptom.
    ("A1.2.2", "C23"),  # Anatomical abnormality.
    ("B1.3.1.3", "E02"),  # Therapeutic or preventive procedure.
    ("B1.3.1", "E01"),  # Other health care activity.
    ("A1.3.1", "E07"),  # Medical device.
    ("A1.3.3", "D26"),  # Clinical drug.
    ("A1.4.1", "D26"),  # Chemical.
    ("B2.2.1.1", "G07"),  # Physiologic function.
    ("A2.9", "M01"),  # Group.
)


def under(tree_numbers: Iterable[str], semantic_type: SemanticType) -> bool:
    """Whether any of these tree numbers or tree tops is of the type."""
    return any(number.startswith(semantic_type) for number in tree_numbers)


def has_type(vocabulary: Graph, concept: str, semantic_type: SemanticType) -> bool:
    return under(vocabulary.categories(concept), semantic_type)


def is_mental_symptom(vocabulary: Graph, concept: str) -> bool:
    return under(vocabulary.tree_numbers(concept), _MENTAL_SYMPTOMS)


def is_drug_combination(vocabulary: Graph, concept: str) -> bool:
    return any(under(vocabulary.tree_numbers(upper), _DRUG_COMBINATIONS) for upper in vocabulary.covering(concept))
