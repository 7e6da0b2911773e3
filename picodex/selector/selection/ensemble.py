"""A trained selector at work in a vocabulary, which need not be the one that it was trained with."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch

from picodex.errors import PicodexError
from picodex.selector.candidates.concept_features import Cards
from picodex.selector.candidates.union import Candidates
from picodex.selector.selection.selectors import GRAPH_WIDTH, NAME_WIDTH, SHORTLIST, Inputs, Selector, concept_scores
from picodex.selector.settings import ConceptVectors, SelectorSettings
from picodex.selector.storage import read_part, write_part
from picodex.selector.text.passages import lots
from picodex.selector.text.tokens import Floats, Integers
from picodex.selector.weights import arrays_of, load_arrays

_RIDGE = 0.05
_CANDIDATES_AT_ONCE = {"cpu": 400, "cuda": 20_000}


class Choice(NamedTuple):
    scores: Floats  # (candidates, facets)
    shortlist: Integers
    triplets: Floats  # As `Selector.triplets` lays them out.


@dataclass(frozen=True)
class Anchors:
    """Where some concepts lay in the space that the selector was trained in.

    Another vocabulary may have another encoder, and DeepWalk's axes change with every run. The selector's
    space is found again by a linear map that takes these concepts back to their places.
    """

    concepts: list[str]
    places: Floats

    @classmethod
    def of(cls, concepts: list[str], cards: Cards) -> "Anchors":
        names, graph = np.hsplit(cards.vectors(concepts), 2)
        return cls(concepts, np.hstack([_components(names, NAME_WIDTH), _components(graph, GRAPH_WIDTH)]))

    def mapping(self, cards: Cards) -> Floats:
        """A matrix from the cards' vectors to the selector's, with a last row of offsets."""
        rows = [row for row, concept in enumerate(self.concepts) if concept in cards.vocabulary]
        mapping = np.zeros((2 * cards.width + 1, NAME_WIDTH + GRAPH_WIDTH), np.float32)
        if rows:
            vectors = cards.vectors([self.concepts[row] for row in rows]).astype(np.float64)
            centre = vectors.mean(0)
            for inputs, outputs in (np.s_[: cards.width, :NAME_WIDTH], np.s_[cards.width : -1, NAME_WIDTH:]):
                x = (vectors - centre)[:, inputs.start : inputs.stop if inputs.stop > 0 else None]
                gram = x.T @ x + _RIDGE * np.eye(cards.width)
                mapping[inputs, outputs] = np.linalg.solve(gram, x.T @ self.places[rows, outputs])
            mapping[-1] = -centre @ mapping[:-1]
        return mapping


def _components(vectors: Floats, count: int) -> Floats:
    centred = vectors - vectors.mean(0)
    places = np.zeros((len(vectors), count), np.float32)
    found = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :count]
    places[:, : found.shape[1]] = found / (found.std() + 1e-6)
    return places


class Chooser:
    def __init__(self, selector: Selector, anchors: Anchors, cards: Cards) -> None:
        self.selector, self.anchors = selector, anchors
        self._mapping = anchors.mapping(cards)

    @classmethod
    def load(cls, folder: Path, context_width: int, cards: Cards) -> "Chooser":
        (settings, concepts), arrays = read_part(folder, "selector", tuple[SelectorSettings, list[str]])
        if "anchors" not in arrays:
            raise PicodexError(f"The selector of the model in {folder} is damaged; copy or train it again.")
        anchors = Anchors(concepts, arrays.pop("anchors").astype(np.float32))
        selector = Selector(settings, context_width)
        load_arrays(selector, arrays, folder)
        return cls(selector.eval(), anchors, cards)

    def save(self, folder: Path) -> None:
        arrays = arrays_of(self.selector) | {"anchors": self.anchors.places.astype(np.float16)}
        write_part(folder, "selector", (self.selector.settings, self.anchors.concepts), arrays)

    def meanings(self, concepts: Sequence[str], vectors: Floats, contexts: Floats) -> Floats:
        places = vectors @ self._mapping[:-1] + self._mapping[-1]
        if self.selector.settings.vectors == ConceptVectors.RANDOM:
            seeds = np.array([crc32(concept.encode()) for concept in concepts])
            places[:, NAME_WIDTH:] = (seeds[:, None] >> np.arange(GRAPH_WIDTH) & 1) * 2 - 1
        return np.concatenate([places * 0.3, contexts * 0.3], 1)

    def choose(self, records: Sequence[Candidates]) -> list[Choice]:
        device = self.selector.read.weight.device
        choices: dict[int, Choice] = {}
        by_size = sorted(range(len(records)), key=lambda n: len(records[n].concepts))  # To save padding.
        for lot in lots(by_size, lambda n: len(records[n].concepts), _CANDIDATES_AT_ONCE[device.type]):
            group = (records[n] for n in lot)
            parts = [
                (c.evidence, self.meanings(c.concepts, c.vectors, c.contexts), c.relations, c.denied) for c in group
            ]
            choices.update(zip(lot, self.average(Inputs.of(parts, device), slice(None)), strict=True))
        return [choices[n] for n in range(len(records))]

    @torch.inference_mode()
    def average(self, inputs: Inputs, members: slice) -> list[Choice]:
        """What these members say together. Scores past a record's last candidate are zero."""
        scores = self.selector(inputs)
        marginals = scores.marginals[members].sigmoid().mean(0)
        shortlists = marginals.topk(max(SHORTLIST), 1).indices
        triplets = self.selector.triplets(scores, shortlists.expand(len(scores.marginals), -1, -1, -1))
        arrays = [tensor.cpu().numpy() for tensor in (marginals, shortlists, triplets[members].exp().mean(0))]
        return list(map(Choice, concept_scores(self.selector.settings.selection, *arrays), *arrays[1:]))
