import multiprocessing
import shutil
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from picodex.errors import NotFoundError, PicodexError, UsageError
from picodex.query.question import Question
from picodex.records import Record
from picodex.review.screening.log import Log
from picodex.review.screening.votes import Decision, Vote
from tests.review.reviews import Shelf, gone, merged, paper, trial


def conflicts(shelf):
    return [(conflict.id, conflict.stage) for conflict in shelf.review.status().conflicts]


def test_only_undecided_records_are_offered_through_syncs_merges_and_splits(location, tmp_path):
    shelf = Shelf(location, tmp_path, [*map(trial, "abcd"), paper("x", "Aspirin for stroke")])
    assert shelf.offered() == "abcd"
    shelf.review.decide("a", "include")
    shelf.review.decide(["b", "c"], "exclude")
    shelf.write(trial("e"), trial("a", retracted=True), trial("c", retracted=True), *merged(trial("d"), trial("b")))
    assert shelf.offered() == "e"
    assert shelf.results() == {"a": "included", "c": "excluded", "d": "excluded"}
    assert [(flag.id, flag.event) for flag in shelf.review.status().flags] == [("a", "retracted")]
    shelf.write(trial("d"), trial("b"))
    assert shelf.offered() == "de"


def test_a_question_draws_on_all_that_passes_its_filters(tmp_path):
    records = [trial("a", year=2020), trial("b", year=1990), paper("x", "Aspirin for stroke", year=2020)]
    shelf = Shelf(tmp_path / "index", tmp_path, records, Question(population="asthma", since=2000))
    assert [(hit.id, hit.match) for hit in shelf.review.next(5)] == [("a", "possible"), ("x", "partial")]


@pytest.mark.parametrize("first", ["include", "exclude"])
def test_merging_opposite_decisions_makes_a_conflict(shelf, first):
    shelf.review.decide("a", first, ruling=True)
    shelf.review.decide("b", "exclude" if first == "include" else "include")
    shelf.write(*merged(trial("a"), trial("b")))
    assert conflicts(shelf) == [("a", "abstract")]
    shelf.review.decide("b", "include")  # Under either id, this is now about both.
    assert (conflicts(shelf), shelf.results()) == ([], {"a": "included"})


def test_decisions_follow_their_records_into_a_rebuilt_index(shelf, tmp_path):
    shelf.review.decide("a", "include")
    shelf.review.decide(["b", "c"], "exclude")

    def renamed(entry, name):
        return replace(entry, record=replace(entry.record, id=name))

    # The rows are numbered anew: "b" now names a record that nobody has read.
    records = [renamed(trial("a"), "c"), renamed(trial("b"), "p"), renamed(trial("d"), "b")]
    rebuilt = Shelf(tmp_path / "rebuilt", tmp_path, records)
    assert rebuilt.offered() == "b"
    rows = [(row.record.title, row.columns["decision"]) for row in rebuilt.review.rows()]
    assert rows == [
        (trial(name).record.title, it) for name, it in zip("abc", ["included", *["excluded"] * 2], strict=True)
    ]


def test_a_record_that_leaves_the_index_keeps_its_decision(shelf):
    shelf.review.decide("a", "include")
    shelf.write(gone("a"))
    assert [(flag.id, flag.event) for flag in shelf.review.status().flags] == [("a", "no longer in the index")]
    shelf.review.decide("a", "include", "full-text")
    assert shelf.review.flow().total_studies == 1
    shelf.write(trial("a"))
    assert (shelf.offered(), shelf.review.status().flags) == ("bcde", [])


def test_two_reviewers_are_blind_and_a_ruling_settles_their_conflict(shelf):
    review = shelf.review
    for name, decision in zip("abcd", ("include", "include", "exclude", "exclude"), strict=True):
        review.decide(name, decision, reviewer="Ana")
    assert (shelf.offered(reviewer="ana"), shelf.offered(reviewer="Bo")) == ("e", "abcde")
    assert review.status("Bo").abstract.included == 0
    assert shelf.results(reviewer="Bo") == {}
    for name, decision in zip("abcd", ("unsure", "exclude", "exclude", "exclude"), strict=True):
        review.decide(name, decision, reviewer="Bo")
    (agreement,) = review.status().agreement
    assert (agreement.reviewers, agreement.records, agreement.agreed, agreement.kappa) == (("Ana", "Bo"), 4, 3, 0.5)
    assert conflicts(shelf) == [("b", "abstract")]
    assert shelf.offered(reviewer="Cy") == "e"

    review.decide("b", "include", reviewer="Cy", ruling=True)
    assert (conflicts(shelf), review.status().agreement) == ([], [agreement])
    review.decide("a", "exclude", "full-text", "Adults", "Ana")
    assert shelf.offered(stage="full-text", reviewer="Ana") == "b"
    assert shelf.offered(stage="full-text", reviewer="Bo") == "ab"
    review.decide("a", "unsure", "full-text", reviewer="Bo")
    assert conflicts(shelf) == [("a", "full-text")]


def test_reviewers_may_divide_the_records(shelf):
    shelf.review.configure(divided=True, criteria="Children")
    shelf.review.decide("a", "exclude", reviewer="Ana")
    assert shelf.offered(reviewer="Bo") == "bcde"
    assert shelf.review.configure(reasons=["Adults", " Adults", ""]).reasons == ("Adults",)
    assert shelf.review.settings().criteria == "Children"


def test_undoing_brings_back_what_stood_before(shelf):
    review = shelf.review
    review.decide("a", "include")
    review.decide(["a", "b"], "exclude")
    review.decide("c", "exclude", reviewer="Ana")
    assert [vote.id for vote in review.undo()] == ["a", "b"]
    assert shelf.results() == {"a": "included", "c": "excluded"}
    review.undo("c", reviewer="Ana")
    review.undo()
    assert shelf.offered() == "abcde"
    with pytest.raises(NotFoundError):
        review.undo()


def test_a_repeated_request_adds_nothing_even_after_an_undo(shelf):
    first = shelf.review.decide("a", "include", request="key")
    assert shelf.review.decide("a", "include", request="key") == first == shelf.review.votes()
    shelf.review.undo()
    shelf.review.decide("a", "include", request="key")
    assert shelf.review.votes() == []
    with pytest.raises(UsageError, match="another decision"):
        shelf.review.decide("b", "include", request="key")


@pytest.mark.parametrize(
    "arguments",
    [
        (["a", "unknown"], "include"),
        ("a", "perhaps"),
        ("a", "include", "title"),
        ("a", "exclude", "abstract", "x" * 1001),
        ("a", "exclude", "abstract", "\udc80"),
    ],
)
def test_a_wrong_decision_changes_nothing(shelf, arguments):
    with pytest.raises(PicodexError):
        shelf.review.decide(*arguments)
    assert shelf.review.votes() == []


def test_the_log_is_only_added_to_and_damage_is_named(shelf):
    file = shelf.saved.folder / "review" / "decisions.sqlite"
    shelf.review.status()
    assert not file.exists()
    shelf.review.decide("a", "include")
    backup = shutil.copy(file, shelf.folder)
    shelf.review.decide("b", "include")
    assert shelf.offered() == "cde"
    with closing(sqlite3.connect(file)) as connection, pytest.raises(sqlite3.IntegrityError):
        connection.execute("DELETE FROM votes")
    file.write_bytes(b"not a database" * 100)
    with pytest.raises(PicodexError, match="damaged"):
        shelf.review.decide("c", "include")
    shutil.copy(backup, file)
    assert shelf.offered() == "bcde"


def write_pairs(file, name, acknowledged):
    for number in range(10**6):
        with Log(file).writing() as log:
            vote = Vote(id=str(number), title="", decision=Decision.INCLUDE, reviewer=name)
            log.add([(vote, Record(vote.id))] * 2, f"{name}-{number}")
        acknowledged.send(number)


def test_writers_that_run_at_once_and_are_killed_lose_nothing_that_they_acknowledged(tmp_path):
    context, file, writers = multiprocessing.get_context("fork"), tmp_path / "decisions.sqlite", {}
    for name in ("Ana", "Bo"):
        ours, theirs = context.Pipe(duplex=False)
        writers[name] = context.Process(target=write_pairs, args=(file, name, theirs)), ours
        writers[name][0].start()
    for process, pipe in writers.values():
        while pipe.recv() < 20:
            pass
        process.kill()
        process.join()
    with Log(file).reading() as log:
        votes = log.votes()
    for name in writers:
        own = [int(vote.id) for vote in votes if vote.reviewer == name]
        assert len(own) > 40 and own == [number // 2 for number in range(len(own))] and len(own) % 2 == 0
