import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from picodex.selector.text.segments import Segments


@given(st.integers(0, 10_000), st.lists(st.integers(0, 5), max_size=6), st.sampled_from(["sum", "mean", "max"]))
def test_pooling_treats_each_run_alone_and_gives_zeros_for_an_empty_one(seed, sizes, how):
    table, segments = np.random.default_rng(seed).normal(size=(sum(sizes), 3)).astype("f"), Segments(sizes)
    expected = [getattr(own, how)(0) if len(own) else np.zeros(3) for own in segments.split(table)]
    np.testing.assert_allclose(segments.pool(how, table), np.reshape(expected, (-1, 3)), atol=1e-5)


def test_rows_know_their_run_and_their_place_in_it():
    segments = Segments.between([np.array([0, 2, 2]), np.array([7, 10])])
    assert segments.owners.tolist() == [0, 0, 2, 2, 2]
    assert segments.places.tolist() == [0, 1, 0, 1, 2]
    assert segments.holding(np.array([1, 1])).sizes.tolist() == [0, 2, 0]
