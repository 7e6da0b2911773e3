"""Adds the vectors to a vocabulary folder that has its tables."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from picodex.vectors import encoder, neighbours, space
from picodex.vectors.encoder import Vectors
from picodex.vocabulary import Vocabulary, storage
from picodex.vocabulary.concepts import Origin, is_descriptor, is_umls
from picodex.vocabulary.keys import is_abbreviation, natural_order
from picodex.vocabulary.semantic_types import ILLNESS_OR_CARE, NOT_MEDICAL, ORGANISM, SUBSTANCE, has_type, under

Encode = Callable[[Sequence[str]], Vectors]

# A term this like one that its concept already has in the index would add only bytes.
_REDUNDANT = 0.8
_CONCEPTS_AT_ONCE = 4096


def write_vectors(folder: Path, encoder_folder: Path, linking_encoder: str | None = None, device: str = "cpu") -> None:
    """The selector reads the static encoder's space, so that encoder is kept even where another links the queries."""
    vocabulary = Vocabulary.open(folder)
    for name in encoder.FILES:
        shutil.copyfile(encoder_folder / name, folder / name)
    encode = encoder.StaticEncoder(folder).encode
    if linking_encoder:
        _write_concept_index(vocabulary, space.LINKING_INDEX, space.named_encoder(linking_encoder, device))
        (folder / space.LINKING_ENCODER).write_text(linking_encoder, encoding="utf-8")
    _write_concept_index(vocabulary, space.CONCEPT_INDEX, encode)
    _write_graph_vectors(vocabulary, encode)
    storage.write_manifest(folder, storage.read_manifest(folder))


def _write_graph_vectors(vocabulary: Vocabulary, encode: Encode) -> None:
    from picodex.vectors.deepwalk import deepwalk

    # Leaves outside the trees are not walked: thousands hang from one heading, and would trap the walks there.
    walked = [c for c in vocabulary if is_descriptor(c) or vocabulary.children(c) or vocabulary.members(c)]
    walked = walked or [vocabulary.id_at(0)]
    nodes = {concept: node for node, concept in enumerate(walked)}
    links: list[set[int]] = [set() for _ in walked]
    for concept, node in nodes.items():
        for upper in nodes.keys() & {*vocabulary.parents(concept), *vocabulary.classes(concept)}:
            links[node].add(nodes[upper])
            links[nodes[upper]].add(node)
    vectors = deepwalk([sorted(own) for own in links])

    # DeepWalk's axes are arbitrary; ridge regression onto the names gives them a meaning that every build shares.
    names = encode([space.spoken_name(vocabulary, concept) for concept in walked])
    mapping = np.linalg.solve(vectors.T @ vectors + 0.1 * np.eye(vectors.shape[1]), vectors.T @ names)
    np.save(vocabulary.folder / space.GRAPH_ROWS, np.array([vocabulary.row(c) for c in walked], np.uint32))
    np.save(vocabulary.folder / space.GRAPH_VECTORS, encoder.quantised(vectors)[0])
    np.save(vocabulary.folder / space.GRAPH_MAP, mapping.astype(np.float32))


def _is_linkable(vocabulary: Vocabulary, concept: str) -> bool:
    tops = vocabulary.categories(concept)
    if is_descriptor(concept):
        # What is not medical is found by name, but never by likeness.
        return not tops or not all(top.startswith(NOT_MEDICAL) for top in tops)
    return bool(vocabulary.classes(concept)) or (is_umls(concept) and under(tops, ILLNESS_OR_CARE))


def _write_concept_index(vocabulary: Vocabulary, name: str, encode: Encode) -> None:
    concepts = [concept for concept in vocabulary if _is_linkable(vocabulary, concept)] or list(vocabulary)
    rows: list[int] = []
    kept: list[Vectors] = []
    for first in range(0, len(concepts), _CONCEPTS_AT_ONCE):
        texts = {concept: _texts(vocabulary, concept) for concept in concepts[first : first + _CONCEPTS_AT_ONCE]}
        encoded = encode([text for own in texts.values() for text in own])
        ends = np.cumsum([len(own) for own in texts.values()])
        for concept, vectors in zip(texts, np.split(encoded, ends[:-1]), strict=True):
            chosen = [0]
            for n in range(1, len(vectors)):
                if (vectors[chosen] @ vectors[n]).max() < _REDUNDANT:
                    chosen.append(n)
            kept.append(vectors[chosen])
            rows += [vocabulary.row(concept)] * len(chosen)

    vectors = np.concatenate(kept)
    is_small = len(vectors) <= neighbours.EXACT_LIMIT
    index = neighbours.exact_index(vectors.shape[1]) if is_small else neighbours.compressed_index(vectors, len(rows), 4)
    index.add(vectors)
    neighbours.to_bytes(index).tofile(vocabulary.folder / f"{name}.faiss")
    storage.write_numbers(vocabulary.folder, f"{name}-rows", rows)


def _texts(vocabulary: Vocabulary, concept: str) -> list[str]:
    """The name, then the terms that are worth a vector of their own if they lie apart from it."""
    is_substance = has_type(vocabulary, concept, ORGANISM + SUBSTANCE)
    others = [
        natural_order(term.text)
        for term in vocabulary.terms(concept)[1:]
        if term.in_text and not is_abbreviation(term.text) and (term.origin is Origin.WORDING or not is_substance)
    ]
    return [space.spoken_name(vocabulary, concept), *others]
