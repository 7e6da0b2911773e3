"""A trained selector at work in a vocabulary, which need not be the one that it was trained with."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from msgspec.structs import replace

from picodex.selector.candidates.concept_features import ConceptTable
from picodex.selector.candidates.features import FEATURES
from picodex.selector.candidates.union import Candidates
from picodex.selector.migration import FORMAT_1_RELATIONS, format_1_features
from picodex.selector.selection.selectors import GRAPH_WIDTH, NAME_WIDTH, SHORTLIST, CSInd, Inputs, Rows, new_selector
from picodex.selector.settings import ConceptVectors, SelectorSettings
from picodex.selector.storage import arrays_of, damaged, load_arrays, read_part, write_part
from picodex.selector.text.passages import batches_of
from picodex.selector.text.tokens import Floats, Integers

_RIDGE = 0.05
_CANDIDATES_AT_ONCE = {"cpu": 400, "cuda": 20_000}


class Choice(NamedTuple):
    scores: Floats  # (candidates, facets)
    shortlist: Integers
    triplets: Floats  # As `CSInd.triplets` lays them out.


@dataclass(frozen=True)
class Anchors:
    """Where some concepts lay in the space that the selector was trained in.

    Another vocabulary may have another encoder, and DeepWalk's axes change with every run. The selector's
    space is found again by a linear map that takes these concepts back to their places.
    """

    concepts: list[str]
    places: Floats

    def mapping(self, table: ConceptTable) -> Floats:
        """A matrix from the table's vectors to the selector's, with a last row of offsets."""
        rows = [row for row, concept in enumerate(self.concepts) if concept in table.vocabulary]
        mapping = np.zeros((2 * table.width + 1, NAME_WIDTH + GRAPH_WIDTH), np.float32)
        if rows:
            vectors = table.vectors([self.concepts[row] for row in rows]).astype(np.float64)
            centre = vectors.mean(0)
            names, graph = np.s_[: table.width, :NAME_WIDTH], np.s_[table.width : 2 * table.width, NAME_WIDTH:]
            for inputs, outputs in (names, graph):
                x = (vectors - centre)[:, inputs]
                gram = x.T @ x + _RIDGE * np.eye(table.width)
                mapping[inputs, outputs] = np.linalg.solve(gram, x.T @ self.places[rows, outputs])
            mapping[-1] = -centre @ mapping[:-1]
        return mapping


class Ensemble:
    def __init__(self, selector: CSInd, anchors: Anchors, table: ConceptTable) -> None:
        self.selector, self.anchors = selector, anchors
        self._mapping = anchors.mapping(table)
        self._columns = np.array(list(map(FEATURES.index, selector.settings.features)))

    @classmethod
    def load(cls, folder: Path, context_width: int, table: ConceptTable) -> "Ensemble":
        (settings, concepts), arrays, version = read_part(folder, "selector", tuple[SelectorSettings, list[str]])
        if version == 1:
            settings = replace(settings, features=format_1_features(FEATURES), relations=FORMAT_1_RELATIONS)
        if "anchors" not in arrays or not set(settings.features) <= set(FEATURES):
            raise damaged(folder, "selector", "it lacks its anchors or names unknown features")
        anchors = Anchors(concepts, arrays.pop("anchors").astype(np.float32))
        selector = new_selector(settings, context_width)
        load_arrays(selector, arrays, folder)
        return cls(selector.eval(), anchors, table)

    def save(self, folder: Path) -> None:
        arrays = arrays_of(self.selector) | {"anchors": self.anchors.places.astype(np.float16)}
        write_part(folder, "selector", (self.selector.settings, self.anchors.concepts), arrays)

    def rows(self, found: Candidates) -> Rows:
        """What this selector reads of a record's candidates."""
        settings = self.selector.settings
        places = found.vectors @ self._mapping[:-1] + self._mapping[-1]
        if settings.vectors == ConceptVectors.RANDOM:
            seeds = np.array([crc32(concept.encode()) for concept in found.concepts])
            places[:, NAME_WIDTH:] = (seeds[:, None] >> np.arange(GRAPH_WIDTH) & 1) * 2 - 1
        meanings = np.concatenate([places, found.contexts], 1) * np.float32(0.3)
        return Rows(
            found.evidence.take(self._columns, 1), meanings, found.relations[: settings.relations], found.denied
        )

    def choose(self, records: Sequence[Candidates]) -> list[Choice]:
        device = self.selector.read.weight.device
        choices: dict[int, Choice] = {}
        by_size = sorted(range(len(records)), key=lambda n: len(records[n].concepts))  # To save padding.
        for batch in batches_of(by_size, lambda n: len(records[n].concepts), _CANDIDATES_AT_ONCE[device.type]):
            inputs = Inputs.of([self.rows(records[n]) for n in batch], device)
            choices.update(zip(batch, self.average(inputs, slice(None)), strict=True))
        return [choices[n] for n in range(len(records))]

    @torch.inference_mode()
    def average(self, inputs: Inputs, members: slice) -> list[Choice]:
        """What these members say together. Scores past a record's last candidate are zero."""
        scores = self.selector(inputs)
        marginals = scores.marginals[members].sigmoid().mean(0)
        shortlists = marginals.topk(max(SHORTLIST), 1).indices
        triplets = self.selector.triplets(scores, shortlists.expand(len(scores.marginals), -1, -1, -1))
        arrays = [tensor.cpu().numpy() for tensor in (marginals, shortlists, triplets[members].exp().mean(0))]
        return list(map(Choice, self.selector.concept_scores(*arrays), *arrays[1:]))
