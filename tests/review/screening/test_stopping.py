from math import comb

from hypothesis import given
from hypothesis import strategies as st

from picodex import Question
from picodex.review.screening.standing import standing_of
from picodex.review.screening.stopping import p_value
from picodex.review.screening.votes import Decision, Vote
from tests.review.reviews import Shelf, paper


def p_of(labels, size, late=0, imported_from=""):
    """Records are read in order of id. The last `late` of the set came after all the reading."""
    decisions = (Decision.INCLUDE if label else Decision.EXCLUDE for label in labels)
    votes = (
        Vote(number=n + 1, id=str(n), title="", decision=it, imported_from=imported_from)
        for n, it in enumerate(decisions)
    )
    ids = list(map(str, range(size)))
    return p_value(
        [standing_of(vote.id, [vote]) for vote in votes], set(ids), dict.fromkeys(ids[: size - late], 0), len(labels)
    )


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(0, 60), st.integers(0, 20))
def test_it_is_the_published_test(start, dry, unread):
    labels = start + [False] * dry
    found, chances = sum(labels), []
    for drawn in range(1, len(labels) + 1):
        seen = sum(labels[-drawn:])
        relevant, urn = found * 100 // 95 + 1 - (found - seen), unread + drawn
        ways = (
            sum(comb(relevant, k) * comb(urn - relevant, drawn - k) for k in range(seen + 1)) if relevant <= urn else 0
        )
        chances.append(ways / comb(urn, drawn))
    assert abs(p_of(labels, len(labels) + unread) - min(chances)) < 1e-9


def test_imported_decisions_and_records_that_came_later_are_no_evidence():
    labels = [True] * 60 + [False] * 700
    assert p_of(labels, 1000) < 0.05
    assert p_of(labels, 1000, imported_from="excluded.ris") == 1
    assert p_of(labels, 1000) < p_of(labels, 1001, late=1) < 0.05
    assert p_of(labels, 1004, late=4) == 1


def test_an_update_reopens_a_review_that_could_stop(tmp_path):
    records = [paper(f"r{number:02}", f"Asthma, invented trial {number}") for number in range(43)]
    shelf = Shelf(tmp_path / "index", tmp_path, records[:42])
    shelf.review.decide("r00", "include")
    shelf.review.decide([entry.id for entry in records[1:30]], "exclude")
    assert not shelf.review.status().may_stop
    shelf.review.decide([entry.id for entry in records[30:40]], "exclude")
    assert shelf.review.status().may_stop
    assert "It was met (p = 0.049), and 2 of 42 records were never read" in shelf.saved.report(
        "review", index=shelf.index
    )
    shelf.write(records[42])
    assert not shelf.review.status().may_stop
    shelf.review.decide("r42", "exclude")
    assert shelf.review.status().may_stop


def test_a_large_index_gets_an_estimate_and_never_leave_to_stop(tmp_path, monkeypatch):
    monkeypatch.setattr("picodex.review.screening.scope.LARGEST_CLOSED", 10)
    shelf = Shelf(tmp_path / "index", tmp_path, [paper(str(n), f"Asthma, invented trial {n}") for n in range(105)])
    shelf.review.decide("0", "include")
    assert shelf.review.status().estimated_left is None
    shelf.review.decide(map(str, range(1, 103)), "exclude")
    shelf.review.decide("103", "unsure")
    status = shelf.review.status()
    assert (status.curve, status.estimated_left, status.p_value, status.may_stop) == ([1, 104], 1, None, False)
    assert "no level of recall is claimed" in shelf.saved.report("review", index=shelf.index)


def test_an_open_index_counts_the_questions_unread_matches_apart(tmp_path, monkeypatch):
    monkeypatch.setattr("picodex.review.screening.scope.LARGEST_CLOSED", 2)
    papers = [paper(name, f"An invented trial in {name[:-1]}") for name in ("asthma1", "asthma2", "gout1", "gout2")]
    review = Shelf(tmp_path / "index", tmp_path, papers, Question(population="asthma", likely=False)).review
    review.decide("asthma1", "include")
    assert (review.status().unread_matches, review.status().abstract.undecided) == (1, 3)
