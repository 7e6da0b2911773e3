import pytest

from picodex.metrics import PrecisionRecall, best_threshold, micro_precision_recall


def test_micro_agreement_pools_the_records():
    found = micro_precision_recall([({1, 2, 3}, {1}), ({4}, {4, 5})])
    assert (found.precision, found.recall, found.f1) == pytest.approx((2 / 4, 2 / 3, 4 / 7))
    assert micro_precision_recall([]) == PrecisionRecall(0, 0, 0, 0, 0)


def test_near_items_match_in_both_directions():
    found = micro_precision_recall([({1, 3, 9}, {2, 6})], lambda n: {n - 1, n, n + 1})
    assert (found.precision, found.recall) == pytest.approx((2 / 3, 1 / 2))


def test_the_threshold_lies_midway_between_the_classes_and_counts_unscored_items():
    threshold, f1 = best_threshold([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1], relevant=4)
    assert threshold == pytest.approx(0.5, abs=0.02)
    assert f1 == pytest.approx(2 / 3)
