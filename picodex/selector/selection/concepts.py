"""From the selector's scores to the concepts of each facet and of each arm, with the passages that support them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from picodex.annotations import Arm, ArmRole, Facet, Selected
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.candidates.union import Candidates
from picodex.selector.selection.look_alikes import is_opposite, is_wrong_guess, negates
from picodex.selector.settings import FACETS
from picodex.selector.tagger.arms import ROLES, TaggedArm
from picodex.selector.text.tokens import Floats
from picodex.vocabulary import Vocabulary

MOST_SPANS = 20

_FAINTEST_GUESS = 0.15
_FAINTEST_FOR_AN_ARM = (0.01, 0.3)  # For each role, the least score that a guess needs, times its fit.
_FAINTEST_FOR_A_FURTHER_ARM = 0.1  # It is often another name for an arm that has its concept already.
_FITS_AN_ARM = 0.35
_FITS_A_GUESS = 0.15  # A brand or a new drug looks nothing like the name of its class.
_SUPPORTING_MATCH = 0.5
_INTERVENTION = FACETS.index(Facet.INTERVENTION)
_CONTROLS = ("D010919", "D059039", "D014850")  # Placebos, Standard of Care and Waiting Lists.

Concepts = dict[Facet, tuple[Selected, ...]]
Places = tuple[tuple[int, int], ...]


def select(
    features: DocumentFeatures,
    candidates: Candidates,
    scores: Floats,
    thresholds: Sequence[float],
    vocabulary: Vocabulary,
    name_of: Callable[[str], str],
) -> tuple[Concepts, tuple[Arm, ...]]:
    """`scores` is (candidates, facets)."""
    scores, chosen, document = scores[: len(candidates.concepts)], [], features.document

    def is_named(row: int) -> bool:
        return row < len(candidates.mentions) and bool(candidates.mentions[row])

    def suits(row: int, arm: TaggedArm, is_guess: bool) -> bool:
        concept, words = candidates.concepts[row], document.text[slice(*document.tokens.place(*arm.name[:2]))]
        if is_opposite(name_of(concept), words):
            return False
        return not (is_guess and is_wrong_guess(vocabulary, concept, is_named(row), scores.item(row, _INTERVENTION)))

    for own, threshold in zip(scores.T, thresholds, strict=True):
        if features.trial_logit > 0:  # A trial nearly always has each facet, so the best guess is better than none.
            threshold = min(threshold, max(own.max(), _FAINTEST_GUESS))
        rows = np.flatnonzero(own >= threshold).tolist()
        chosen.append([r for r in rows if is_named(r) or not negates(name_of(candidates.concepts[r]), document.text)])
    in_arms = _rows_of_arms(features.arms, candidates, scores[:, _INTERVENTION], chosen[_INTERVENTION], suits)
    chosen[_INTERVENTION] = sorted({*chosen[_INTERVENTION], *(row for rows in in_arms for row in rows)})
    arms = tuple(
        arm_of(features, arm, [candidates.concepts[row] for row in rows])
        for arm, rows in zip(features.arms, in_arms, strict=True)
    )

    def selected(row: int, facet: int) -> Selected:
        concept, spans = candidates.concepts[row], _mentions(features, candidates, row, facet)
        if facet == _INTERVENTION:  # An arm's words support its only concept, and any concept that they do not name.
            fits = zip(arms, in_arms, candidates.arm_matches[row], strict=True)
            places = [(arm.start, arm.end) for arm, rows, fit in fits if row in rows and (len(rows) == 1 or fit < 1)]
            outside = (span for span in spans if not any(start <= span[0] < end for start, end in places))
            spans = tuple(sorted({*places, *outside}))
        spans = spans or _likeliest_phrase(features, candidates, row, facet)
        return Selected(concept, name_of(concept), round(scores.item(row, facet), 3), spans)

    return {facet: best_first(selected(row, n) for row in chosen[n]) for n, facet in enumerate(FACETS)}, arms


def arm_of(features: DocumentFeatures, arm: TaggedArm, concepts: Iterable[str] = ()) -> Arm:
    size = arm.size.value if arm.size else None
    return Arm(ROLES[arm.role], *arm.place, tuple(concepts), size)


def best_first(selected: Iterable[Selected]) -> tuple[Selected, ...]:
    return tuple(sorted(selected, key=lambda concept: (-concept.score, concept.id)))


def _rows_of_arms(
    arms: list[TaggedArm],
    candidates: Candidates,
    scores: Floats,
    chosen: list[int],
    suits: Callable[[int, TaggedArm, bool], bool],
) -> list[list[int]]:
    """Each selected intervention goes to the arms that it fits best. An arm left with none takes its best guess."""
    found: list[list[int]] = [[] for _ in arms]
    unplaced = []
    for row in sorted(chosen, key=lambda row: -scores[row]):
        fits = [
            fit * suits(row, arm, False) for arm, fit in zip(arms, candidates.arm_matches[row].tolist(), strict=True)
        ]
        least = max([_FITS_AN_ARM, *fits])
        fitting = [n for n, fit in enumerate(fits) if fit >= least]
        for n in fitting:
            found[n].append(row)
        if not fitting:
            unplaced.append(row)
    for row in unplaced:
        role = ArmRole.COMPARATOR if candidates.concepts[row] in _CONTROLS else ArmRole.INTERVENTION
        empty = (n for n, arm in enumerate(arms) if ROLES[arm.role] is role and not found[n] and suits(row, arm, True))
        if (first := next(empty, None)) is not None:
            found[first].append(row)
    for arm, rows, fits in zip(arms, found, candidates.arm_matches.T, strict=True):
        if not (rows or arm.is_bare):
            guesses, faintest = scores * fits * (fits >= _FITS_A_GUESS) * arm.strength, _FAINTEST_FOR_AN_ARM[arm.role]
            if any(own for other, own in zip(arms, found, strict=True) if other.role == arm.role):
                faintest = max(faintest, _FAINTEST_FOR_A_FURTHER_ARM)
            likely = sorted(np.flatnonzero(guesses >= faintest).tolist(), key=lambda r: -guesses[r])
            rows += islice((row for row in likely if suits(row, arm, True)), 1)
    return found


def _mentions(features: DocumentFeatures, candidates: Candidates, row: int, facet: int) -> Places:
    """Where a concept is named. A population is not supported by a mention that denies it."""
    document, is_population = features.document, FACETS[facet] is Facet.POPULATION
    positions = candidates.mentions[row] if row < len(candidates.mentions) else []
    kept = [n for n in positions if not (is_population and features.negated[document.mention_firsts[n]])]
    return tuple((document.mentions[n].start, document.mentions[n].end) for n in kept[:MOST_SPANS])


def _likeliest_phrase(features: DocumentFeatures, candidates: Candidates, row: int, facet: int) -> Places:
    """The phrase most like a concept's name, or else the one that holds its cue."""
    matches = candidates.phrase_matches[row] * features.phrase_beliefs[:, facet] ** 0.25
    cue = candidates.cue_tokens.item(row, facet)
    if len(matches) and (matches.max() >= _SUPPORTING_MATCH or cue < 0):
        return (features.phrase_places[matches.argmax()],) if matches.max() > _SUPPORTING_MATCH / 2 else ()
    if cue < 0:
        return ()
    phrases = zip(features.phrase_places, features.phrase_tokens, strict=True)
    around = (place for place, (first, last) in phrases if first <= cue < last)
    return (next(around, features.document.tokens.place(cue, cue + 1)),)
