"""Decide which records are about what was asked although they lack a term.

Nothing here rests on BM25 or on the order of writing, so every engine gives the same records.
"""

from collections.abc import Sequence
from enum import IntEnum, auto
from itertools import compress

import numpy as np

from picodex.annotations import Facet
from picodex.engine.fields import Key
from picodex.engine.plan import And, Not, Plan, Terms
from picodex.query.parse.linker import Kind, Linker
from picodex.query.ranking.model import fitted
from picodex.query.ranking.signals import FACET_ROWS
from picodex.query.retrieval.fusion import Candidates, Fusion
from picodex.query.retrieval.retrievers import DEPTH, Retrievers
from picodex.query.terms import Term
from picodex.schema.features import is_one_drug

MOST_LIKELY = 300
_SEED_DEPTH = 50


class Naming(IntEnum):
    """How far trials agree on the name of what a term means. The more they do, the closer other words must be."""

    VAGUE = auto()  # Words that name nothing, and that other records need not resemble.
    OPEN = auto()  # A procedure, a kind of person, or words that the vocabulary lacks.
    DISEASE = auto()
    DRUG_CLASS = auto()
    DRUG = auto()


# Other terms need only be closer than chance makes them. A drug's code name or metabolite lies very close to it.
# On the training topics, about one in 100 of the candidates that are farther from a disease is relevant.
_LEAST_CLOSENESS = {Naming.VAGUE: -1.0, Naming.DISEASE: 0.35, Naming.DRUG: 0.5}


def candidates(fusion: Fusion, retrievers: Retrievers, exact: Plan, required: Sequence[Plan]) -> Candidates:
    """The records near the question and its best hits that pass the filters and are not exact matches."""
    model, seeds = fitted(), retrievers.propose(_SEED_DEPTH)
    feedback = fusion.fuse(And((Terms(Key.ID, seeds), *required)), seeds, 0).feedback
    proposed = retrievers.propose(DEPTH, feedback, model.least_likely_cosine)
    found = fusion.fuse(And((Terms(Key.ID, proposed), *required, Not(exact))), proposed, 0, feedback)
    is_near = (found.scores >= model.least_likely_score) & (found.signals["nearness"] >= model.least_likely_cosine)
    return found.only(np.flatnonzero(is_near))


def naming(group: Sequence[Term], linker: Linker) -> Naming:
    """Of alternatives, the least settled decides."""

    def of_term(term: Term) -> Naming:
        if not (term.concept and term.is_name):
            return Naming.OPEN
        concept, vocabulary = term.concept.id, linker.vocabulary
        if term.slot.facet is Facet.INTERVENTION and is_one_drug(vocabulary, concept):
            return Naming.DRUG if len(group) == 1 else Naming.DRUG_CLASS
        if term.slot.facet is Facet.INTERVENTION and vocabulary.members(concept):
            return Naming.DRUG_CLASS
        return Naming.DISEASE if linker.kind(concept) is Kind.DISEASE else Naming.OPEN

    return min(map(of_term, group))


def unfit(found: Candidates, group: int, facet: Facet, named: Naming) -> tuple[str, ...]:
    """The near records that must have this group of terms, since nothing in them is close enough to stand for it."""
    least = _LEAST_CLOSENESS.get(named, fitted().least_related_cosine)
    closeness, codes = found.closeness[:, :, group], found.features["codes"]
    if named is Naming.DISEASE:
        # A whole record is close to every disease that its drug treats. It also stands in for a missing outcome.
        population, outcome = FACET_ROWS[Facet.POPULATION], FACET_ROWS[Facet.OUTCOME]
        has_outcome = (codes[:, outcome] != codes[:, 0]).any(1)
        is_far = np.maximum(closeness[:, population], closeness[:, outcome] * has_outcome) < least
    else:
        is_far = np.maximum(closeness[:, 0], closeness[:, FACET_ROWS[facet]]) < least
    # A drug has no other wording than its names, so a trial that names only other drugs is about those.
    other_drug = found.features["gives_drug"] & (named >= Naming.DRUG_CLASS)
    return tuple(match.id for match in compress(found.matches, is_far | other_drug))


def choose(found: Candidates, ruled_out: set[str]) -> tuple[str, ...]:
    """The best first."""
    return tuple(match.id for match in found.best() if match.id not in ruled_out)[:MOST_LIKELY]
