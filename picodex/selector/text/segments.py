"""Rows of many texts end to end. A NumPy call costs more than its work on one abstract, so it is made once for all."""

from collections.abc import Iterable, Sequence, Sized
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import embedding_bag

from picodex.selector.text.tokens import Floats, Integers

Scalar = TypeVar("Scalar", bound=np.generic)


class Segments:
    """Consecutive runs of rows. A run may be empty."""

    def __init__(self, sizes: Integers | Sequence[int]) -> None:
        self.sizes = np.asarray(sizes, np.int64)
        self.bounds = np.zeros(len(sizes) + 1, np.int64)
        self.starts, self.ends = self.bounds[:-1], self.bounds[1:]
        self.sizes.cumsum(out=self.ends)

    @classmethod
    def of(cls, parts: Iterable[Sized]) -> "Segments":
        return cls(list(map(len, parts)))

    @classmethod
    def between(cls, all_bounds: Sequence[Integers]) -> "Segments":
        """The runs that each array of bounds marks off, one array's after another's."""
        return cls(np.concatenate([bounds[1:] - bounds[:-1] for bounds in all_bounds]))

    def holding(self, owners: Integers) -> "Segments":
        """The runs of other rows, given the segment that each belongs to, in order."""
        return Segments(np.bincount(owners, minlength=len(self.sizes)))

    @cached_property
    def owners(self) -> Integers:
        """Each row's segment."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached_property
    def places(self) -> Integers:
        """Each row's place within its segment."""
        return np.arange(self.bounds[-1]) - self.spread(self.starts)

    @cached_property
    def slices(self) -> list[slice]:
        return list(map(slice, self.starts.tolist(), self.ends.tolist()))

    def spread(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Each segment's value, for each of its rows."""
        return values.repeat(self.sizes, 0)

    def split(self, rows: NDArray[Scalar]) -> list[NDArray[Scalar]]:
        return [rows[own] for own in self.slices]

    def pool(self, how: Literal["sum", "mean", "max"], table: Floats, rows: Integers | None = None) -> Floats:
        """A row for each segment, of zeros for an empty one. The segments run over `rows` of the table, or all."""
        chosen = torch.arange(len(table)) if rows is None else torch.from_numpy(rows)
        values = torch.from_numpy(np.ascontiguousarray(table, np.float32))
        return embedding_bag(chosen, values, torch.from_numpy(self.starts), mode=how).numpy()
