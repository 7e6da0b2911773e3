"""Measure a window of records against a question. Each signal is a column with values from about 0 to 1."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from picodex.annotations import Facet
from picodex.query.expansion import Expansion
from picodex.query.question import Slot
from picodex.query.terms import Term, Use
from picodex.schema.features import ATOM, IN_TITLE, ITSELF, ROLE_LEVELS, ROLE_SHIFT, Features, atom_key, unpacked_gists

Array = NDArray[np.float32]

_K1, _B, _USUAL_LENGTH = 1.2, 0.75, 150
_NEIGHBOURS_WEIGHED = 100
_VOTERS = 8
_CORE_SLOTS = (Slot.POPULATION, Slot.INTERVENTION)
# The ways in which a record can have a stem or concept. The last three are the facets, in order.
_PRESENT, _OFTEN, _TITLED, _ITSELF, _ROLES = 0, 1, 2, 3, 4


def signals(
    window: Sequence[Features],
    terms: Sequence[Term],
    expansions: Mapping[Term, Expansion],
    idf: Mapping[str, float],
    asked_vectors: Array,
) -> dict[str, Array]:
    """`idf` has the idf of each stem and concept. `asked_vectors` is the question's gist."""
    related = [_related(expansions.get(term)) for term in terms]
    names = sorted({*idf, *(concept for concepts in related for concept in concepts)}, key=atom_key)
    column = {name: number for number, name in enumerate(names)}
    has = _evidence(window, names)

    by_words, by_concept, by_graph = np.zeros((3, len(names), len(terms)), np.float32)
    for number, term in enumerate(terms):
        for stem in term.stems:
            by_words[column[stem], number] = idf[stem]
        if term.concept:
            by_concept[column[term.concept.id], number] = 1
        for concept, credit in related[number].items():
            by_graph[column[concept], number] = credit
    word_weight = by_words.sum(0)
    words, concepts = has @ (by_words / np.maximum(word_weight, 1e-6)), has @ by_concept
    either = np.maximum(words**2, concepts)  # Squared: half of a term's words are much less than half of it.
    word_role, concept_role = _in_role(words, terms), _in_role(concepts, terms)
    either_role = np.maximum(word_role, concept_role)
    graph = np.minimum(has[_ITSELF] @ by_graph, 1)
    weight = np.array([idf[t.concept.id] if t.concept else 0 for t in terms], np.float32)
    weight = np.where(weight > 0, np.minimum(weight, word_weight + 1), word_weight) + 1e-6

    found: dict[str, Array] = {}
    asked = np.array([term.use is not Use.DEMOTE for term in terms])
    for slot in Slot:
        members = asked & [term.slot is slot for term in terms]
        share = weight * members / max(weight[members].sum(), 1e-6)
        found[f"{slot} bm25"] = words[_OFTEN] @ (word_weight * members) / max(word_weight[asked].sum(), 1e-6)
        found[f"{slot} met"] = either[_PRESENT] @ share
        found[f"{slot} often"] = np.maximum(words[_OFTEN] * words[_PRESENT], concepts[_OFTEN]) @ share
        found[f"{slot} title"] = np.maximum(words[_TITLED], concepts[_TITLED]) @ share
        found[f"{slot} role words"] = word_role @ share
        found[f"{slot} role concept"] = concept_role @ share
    for slot in _CORE_SLOTS:
        groups: dict[int, list[int]] = {}
        for number, term in enumerate(terms):
            if term.use is Use.FILTER and term.slot is slot:
                groups.setdefault(term.group, []).append(number)
        for name, values in (
            ("met", either[_PRESENT]),
            ("often", np.maximum(words[_OFTEN] * words[_PRESENT], concepts[_OFTEN])),
            ("title", either[_TITLED]),
            ("role", either_role),
            ("graph", np.maximum(graph, either[_PRESENT])),
        ):
            best = [values[:, group].max(1) for group in groups.values()] or [np.ones(len(window), np.float32)]
            found[f"{slot} core {name}"] = sum(best[1:], best[0]) / len(best)
    for name in ("met", "role"):
        found[f"both cores {name}"] = found[f"population core {name}"] * found[f"intervention core {name}"]
    # A trial "without diabetes" has that word in its population too, so only the selected concept counts against it.
    found["excluded"] = (np.where([term.concept is None for term in terms], word_role, concept_role) * ~asked).max(1)
    found["trial"] = np.array([features.trial_probability for features in window], np.float32)
    return found | _similarities(window, asked_vectors)


def _related(expansion: Expansion | None) -> dict[str, float]:
    if expansion is None:
        return {}
    neighbours = expansion.neighbours[:_NEIGHBOURS_WEIGHED]
    return dict.fromkeys(expansion.broader, 0.5) | {n.id: max(n.similarity, 0) / n.hops for n in neighbours}


def _evidence(window: Sequence[Features], names: list[str]) -> Array:
    """(way, record, name), for names in the order of their keys."""
    keys = np.array(list(map(atom_key, names)), np.uint32)
    atoms = np.frombuffer(b"".join([features.atoms for features in window]), ATOM)
    # A table of the keys' low bits discards nearly every atom before the search proper.
    wanted = np.zeros(1 << 16, bool)
    wanted[keys.astype(np.uint16)] = True
    places = np.flatnonzero(wanted[atoms["key"].astype(np.uint16)])
    columns = np.minimum(np.searchsorted(keys, atoms["key"][places]), len(keys) - 1)
    real = keys[columns] == atoms["key"][places]
    places, columns = places[real], columns[real]
    rows = np.searchsorted(np.cumsum([len(f.atoms) // ATOM.itemsize for f in window]), places, side="right")

    counts, marks = atoms["count"][places].astype(np.float32), atoms["marks"][places]
    lengths = np.array([features.length for features in window], np.float32)[rows]
    has = np.zeros((_ROLES + len(Facet), len(window), len(keys)), np.float32)
    has[_PRESENT, rows, columns] = 1
    has[_OFTEN, rows, columns] = counts / (counts + _K1 * (1 - _B + _B * lengths / _USUAL_LENGTH))
    has[_TITLED, rows, columns] = marks & IN_TITLE > 0
    has[_ITSELF, rows, columns] = marks & ITSELF > 0
    for number, shift in enumerate(ROLE_SHIFT.values()):
        has[_ROLES + number, rows, columns] = np.sqrt((marks >> shift & ROLE_LEVELS) / ROLE_LEVELS)
    return has


def _in_role(has: Array, terms: Sequence[Term]) -> Array:
    asked = np.array([[term.any_role or term.slot.facet is facet for term in terms] for facet in Facet])
    in_role: Array = (has[_ROLES:] * asked[:, None, :]).max(0)
    return in_role


def _similarities(window: Sequence[Features], asked_vectors: Array) -> dict[str, Array]:
    gists = unpacked_gists(window)
    cosines = np.einsum("rvd,vd->vr", gists, asked_vectors)
    # Trials like the engine's best ones are wanted too, whatever words the question chose. None votes for itself.
    votes = gists[:, 0] @ gists[:_VOTERS, 0].T
    np.fill_diagonal(votes, 0)
    voters = np.maximum(votes.shape[1] - (np.arange(len(window)) < _VOTERS), 1)
    return {
        "title vector": cosines[0],
        "like the best": votes.sum(1) / voters,
        **{f"{facet} triplet": cosines[n] for n, facet in enumerate(Facet, 1)},
    }
