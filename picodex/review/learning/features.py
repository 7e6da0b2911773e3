"""What the learner knows of a record: its title and abstract, and what the annotator found in them.

It is never told the year, the id, the source or the subject headings, which only some sources give.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from picodex.annotations import Arm, Design, Facet, Traits
from picodex.text import stem, words
from picodex.vectors.encoder import Vectors
from picodex.vocabulary import Vocabulary

_COLUMNS, _PAIR_COLUMNS = 1 << 18, 1 << 21
_LONGEST_TEXT = 10_000
_NO_GROUP = (Design.SYSTEMATIC_REVIEW, Design.REVIEW, Design.PRECLINICAL, Design.CASE_REPORT)  # Of patients.


class _Text(msgspec.Struct, gc=False):
    title: str = ""
    abstract: str = ""
    other_abstract: str = ""


class _Concept(msgspec.Struct, gc=False):
    id: str


class _Findings(msgspec.Struct, gc=False):
    concepts: dict[Facet, tuple[_Concept, ...]]
    mentions: dict[str, int]
    traits: Traits
    arms: tuple[Arm, ...] = ()


class _Read(msgspec.Struct, gc=False):
    """The part of an Entry that is needed, which is quicker to decode than the whole."""

    record: _Text
    annotation: _Findings


_decode = msgspec.json.Decoder(_Read).decode


def _column(term: str) -> int:
    return zlib.crc32(term.encode()) % _COLUMNS


class _WordColumns(dict[str, int]):
    def __init__(self) -> None:
        self.stems: dict[int, str] = {}

    def __missing__(self, word: str) -> int:
        # A long number says no more than its size, and may be a year.
        term = "0" * len(word) if len(word) > 2 and word.isdigit() else stem(word)
        self[word] = column = _column(term)
        self.stems[column] = term
        return column


class _ConceptColumns(dict[str, list[int]]):
    """A concept stands for all that lie above it too, so that one beta blocker says something of the others."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.concepts: dict[int, str] = {}

    def __missing__(self, concept: str) -> list[int]:
        covering = {_column(above): above for above in self._vocabulary.covering(concept)}
        self.concepts |= covering
        self[concept] = list(covering)
        return self[concept]

    def of(self, concepts: Iterable[str]) -> list[int]:
        return list(chain.from_iterable(map(self.__getitem__, concepts)))


class Counted(NamedTuple):
    """A row for each record."""

    terms: dict[str, csr_array]  # By kind.
    studies_no_group: NDArray[np.bool_]


class TermCounter:
    """Counts terms of several kinds. Each is hashed to a column, and words and concepts can be had back from theirs."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.words, self.concepts = _WordColumns(), _ConceptColumns(vocabulary)

    def count(self, entries: Iterable[bytes]) -> Counted:
        records = list(map(_decode, entries))
        titles = [self._words(one.record.title) for one in records]
        abstracts = (self._words(one.record.abstract or one.record.other_abstract) for one in records)
        text, ends = _flat([title + abstract for title, abstract in zip(titles, abstracts, strict=True)])
        following = np.roll(text, -1)
        following[ends[ends > 0] - 1] = 0
        found = [one.annotation for one in records]
        rows = {
            "title": titles,
            "concepts": [self.concepts.of(one.mentions) for one in found],
            "population": [self._in_role(one, Facet.POPULATION) for one in found],
            "intervention": [[*self._in_role(one, Facet.INTERVENTION), *_arms(one)] for one in found],
            "traits": [list(map(_column, _traits(one.traits))) for one in found],
        }
        terms = {
            "words": _matrix(text, ends, _COLUMNS),
            "pairs": _matrix((text * 1_000_003 + following) % _PAIR_COLUMNS, ends, _PAIR_COLUMNS),
            **{kind: _matrix(*_flat(columns), _COLUMNS) for kind, columns in rows.items()},
        }
        return Counted(terms, np.array([one.traits.design in _NO_GROUP for one in found], bool))

    def _in_role(self, found: _Findings, facet: Facet) -> list[int]:
        return self.concepts.of(concept.id for concept in found.concepts[facet])

    def _words(self, text: str) -> list[int]:
        """Stop words stay, since "compared with" and "we review" tell what kind of paper it is."""
        return list(map(self.words.__getitem__, words(text[:_LONGEST_TEXT])))


def inverse_frequencies(counts: csr_array) -> Vectors:
    """The smoothed idf of each column, from the rows of a random sample."""
    idf = np.full(counts.shape[1], np.log(counts.shape[0] + 1) + 1, np.float32)
    columns, frequencies = np.unique(counts.indices, return_counts=True)
    idf[columns] -= np.log(frequencies + 1)
    return idf


def tf_idf(counts: csr_array, idf: Vectors) -> csr_array:
    """With logarithmic term frequency, and rows of unit length."""
    weights = (1 + np.log(counts.data)) * idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)


def _arms(found: _Findings) -> Iterator[int]:
    return (_column(f"{arm.role} {concept}") for arm in found.arms for concept in arm.concepts)


def _traits(traits: Traits) -> Iterator[str]:
    yield f"design {traits.design}"
    if traits.sex:
        yield f"sex {traits.sex}"
    if traits.max_age is not None and traits.max_age <= 18:
        yield "children"
    yield from (f"at least {size}" for size in (30, 100, 300, 1000) if size <= (traits.sample_size or 0))


def _flat(rows: Sequence[list[int]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    ends = np.cumsum([0, *map(len, rows)])
    return np.fromiter(chain.from_iterable(rows), np.int64, ends[-1]), ends


def _matrix(columns: NDArray[np.int64], ends: NDArray[np.int64], width: int) -> csr_array:
    parts = np.ones(len(columns), np.float32), columns.astype(np.int32), ends.astype(np.int32)
    matrix = csr_array(parts, shape=(len(ends) - 1, width))
    matrix.sum_duplicates()
    return matrix
