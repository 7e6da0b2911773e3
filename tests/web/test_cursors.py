import pytest

from picodex.query.question import Question
from picodex.web.cursors import Cursors
from picodex.web.errors import Refusal


def test_memory_is_bounded_by_forgetting_the_oldest_cursors():
    cursors, question, million = Cursors(), Question(population="asthma"), ("id",) * 1_000_000
    for cursor in "abc":
        cursors.remember(cursor, question, million)
    assert cursors.delivered("b", question) == cursors.delivered("c", question) == million
    with pytest.raises(Refusal, match="no longer knows"):
        cursors.delivered("a", question)
