"""The best triplets of a record's selected concepts. A facet is unspecified only where none was selected."""

from operator import attrgetter

from picodex.annotations import Triplet
from picodex.selector.candidates.union import Candidates
from picodex.selector.selection.concepts import Concepts
from picodex.selector.selection.ensemble import Choice
from picodex.selector.selection.selectors import SHORTLIST
from picodex.selector.settings import FACETS

_MOST_TRIPLETS = 8


def scored_triplets(candidates: Candidates, choice: Choice, concepts: Concepts) -> tuple[Triplet, ...]:
    axes: list[list[tuple[int, str | None]]] = []
    for number, (facet, size) in enumerate(zip(FACETS, SHORTLIST, strict=True)):
        chosen = {concept.id for concept in concepts[facet]}
        listed = [
            candidates.concepts[row] if row < len(candidates.concepts) else ""
            for row in choice.shortlist[:size, number].tolist()
        ]
        axes.append([(place, concept) for place, concept in enumerate(listed, 1) if concept in chosen] or [(0, None)])
    grid = choice.triplets.tolist()
    return _best_triplets(
        [Triplet(p, i, o, round(grid[x][y][z], 3)) for x, p in axes[0] for y, i in axes[1] for z, o in axes[2]]
    )


def registered_triplets(concepts: Concepts) -> tuple[Triplet, ...]:
    """The registry's concepts were never the selector's candidates, so these rest on the marginals alone."""
    unspecified: list[tuple[str | None, float]] = [(None, 1.0)]
    populations, interventions, outcomes = (
        [(concept.id, concept.score) for concept in concepts[facet][:size]] or unspecified
        for facet, size in zip(FACETS, SHORTLIST, strict=True)
    )
    return _best_triplets(
        [Triplet(p, i, o, round(x * y * z, 3)) for p, x in populations for i, y in interventions for o, z in outcomes]
    )


def _best_triplets(triplets: list[Triplet]) -> tuple[Triplet, ...]:
    specified = (t for t in triplets if t.population or t.intervention or t.outcome)
    return tuple(sorted(specified, key=attrgetter("score"), reverse=True)[:_MOST_TRIPLETS])
