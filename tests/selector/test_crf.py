from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from picodex.selector.tagger.crf import best_paths, runs


def path_score(path, scores, switch):
    return float(np.dot(path, scores)) - switch * sum(a != b for a, b in pairwise(path))


@given(st.integers(0, 10_000), st.lists(st.integers(1, 7), min_size=1, max_size=3))
def test_decoding_finds_the_best_of_all_paths_in_each_sentence(seed, lengths):
    random = np.random.default_rng(seed)
    bounds = np.cumsum([0, *lengths])
    scores, switch = random.normal(size=(bounds[-1], 2)).astype("f"), random.uniform(0, 2, 2).astype("f")
    found = best_paths(scores, switch, bounds)
    for (first, last), column in product(pairwise(bounds), range(2)):
        paths = product((False, True), repeat=last - first)
        best = max(paths, key=lambda path: path_score(path, scores[first:last, column], switch[column]))
        assert tuple(found[first:last, column]) == best


def test_runs_stop_at_the_end_of_a_sentence():
    inside = np.array([[1, 1, 1, 0, 1], [0, 0, 0, 1, 1]], bool).T
    assert np.array(runs(inside, np.array([0, 2, 5]))).T.tolist() == [[0, 0, 2], [0, 2, 3], [0, 4, 5], [1, 3, 5]]
