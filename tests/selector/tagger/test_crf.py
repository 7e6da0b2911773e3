from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from picodex.selector.tagger.crf import best_paths, runs
from picodex.selector.text.segments import Segments
from picodex.selector.training.fit_crf import fit_chain, log_likelihood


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


@given(st.integers(0, 10_000), st.lists(st.integers(1, 5), min_size=1, max_size=3))
def test_the_likelihood_is_the_true_paths_share_of_all_paths(seed, lengths):
    random, sentences = np.random.default_rng(seed), Segments(lengths)
    scores, truth, cost = random.normal(size=sum(lengths)), random.random(sum(lengths)) > 0.5, random.uniform(0, 2)
    expected = 0
    for own in sentences.slices:
        paths = product((False, True), repeat=own.stop - own.start)
        every = np.logaddexp.reduce([path_score(path, scores[own], cost) for path in paths])
        expected += path_score(truth[own], scores[own], cost) - every
    found = log_likelihood(torch.from_numpy(scores), torch.tensor(cost, dtype=torch.float64), truth, sentences)
    assert found.item() == pytest.approx(expected)


def test_a_change_of_state_comes_to_cost_something_only_where_labels_come_in_runs():
    random, sentences = np.random.default_rng(0), Segments([20] * 100)

    def cost(run):
        truth = (random.random(2000 // run) > 0.5).repeat(run)
        return fit_chain((2 * truth - 1 + random.normal(size=2000)).astype("f"), truth, sentences).cost

    assert abs(cost(1)) < 0.3
    assert cost(5) > 1.5
