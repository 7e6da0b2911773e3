import pytest

from tests.review.reviews import Shelf, trial


@pytest.fixture
def shelf(tmp_path):
    """A strategy that finds the trials a to e."""
    return Shelf(tmp_path / "index", tmp_path, map(trial, "abcde"))
