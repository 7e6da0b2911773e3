"""What the protocol promises, on both engines. The records are invented."""

import math
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import (
    EVERYTHING,
    NOTHING,
    And,
    Boost,
    Near,
    Not,
    Or,
    Range,
    Relevance,
    Terms,
    Wildcard,
)
from picodex.engine.protocol import Match
from picodex.errors import IndexBusyError, PicodexError
from tests.engine.samples import document, ids, labels, open_engine, phrase, write


@pytest.fixture
def engine(location):
    engine = open_engine(location)
    yield engine
    engine.close()


def test_a_missing_index_is_named_and_reading_does_not_create_it(engine):
    with pytest.raises(PicodexError, match="no index at") as failure, engine.snapshot():
        pass
    assert engine.location in str(failure.value)
    assert not engine.exists()


def test_an_empty_index_answers_everything(engine):
    write(engine, [])
    assert engine.exists()
    with engine.snapshot() as snapshot:
        assert snapshot.counts([EVERYTHING, phrase("a* b")]) == [0, 0]
        assert snapshot.sequence() == 0
        assert snapshot.metadata("none") is None
        assert snapshot.metadata_keys("") == snapshot.get(["1"]) == list(snapshot.stored()) == []
        assert snapshot.tally(EVERYTHING, Key.SOURCE, 5) == snapshot.expansions(Text.TITLE, Wildcard("a*"), 5) == {}
        assert list(snapshot.search(EVERYTHING, limit=5, sort=Number.YEAR)) == []


def test_replacing_deleting_and_the_order_of_changes(engine):
    alias = {"keys": {Key.ALIAS: ["old"]}}
    with engine.writer() as writer:
        writer.put([document("a", 1, "first"), document("b", 2, "first"), document("c", 3, "first")])
        writer.commit()
        writer.put([document("a", 4, "never"), document("a", 5, "second", features=b"\xff\0")])
        writer.put([document("b", 6, "first", deleted=True, **alias)])
        writer.commit()
    assert ids(engine) == ids(engine, Not(NOTHING)) == ["a", "c"]
    assert ids(engine, phrase("first")) == ["c"]
    assert ids(engine, Terms(Key.ALIAS, ("old",))) == ids(engine, Terms(Key.ID, ("b",))) == []
    assert ids(engine, Range(Number.SEQUENCE, 4)) == ["a"]
    with engine.snapshot() as snapshot:
        assert snapshot.sequence() == 6
        assert sorted(labels(snapshot.get(["a", "b", "unknown"]))) == ["a 5", "b 6"]
        assert labels(snapshot.get(["old"], Key.ALIAS)) == ["b 6"]
        assert labels(snapshot.stored()) == ["c 3", "a 5", "b 6"]
        assert labels(snapshot.stored(only_deleted=True)) == ["b 6"]
        assert next(snapshot.search(EVERYTHING, entries=True, features=True)) == Match(
            "a", 0, 5, b"\xff\0", document("a", 5, "second").entry
        )


def test_odd_and_very_long_values_are_kept_exactly(engine):
    long = "я" * 40_000
    odd = ["a/b?c#d e", "_search", "ends in nul\0", "sixteen letters!", "seventeen letters", long + "1", long + "2"]
    write(engine, [document(id_, n, f"before {long}{n} after", keys={Key.KEYWORD: [id_]}) for n, id_ in enumerate(odd)])
    assert ids(engine) == ids(engine, phrase("before я* after")) == sorted(odd)
    for n, id_ in enumerate(odd):
        assert ids(engine, Terms(Key.KEYWORD, (id_,))) == ids(engine, phrase(f"{long}{n} after")) == [id_]
        with engine.snapshot() as snapshot:
            assert len(snapshot.get([id_, "not \udcff UTF-8"])) == 1


def test_scores_are_bm25_plus_boosts_and_ties_go_by_id(engine):
    texts = {"d": "x y y z", "c": "x z", "b": "x z", "a": "z", "e": "", "f": "x|z"}
    write(engine, [document(id_, n, text) for n, (id_, text) in enumerate(texts.items())])
    average = 12 / 6  # An empty field counts as one word.

    def bm25(having, frequency, length):
        idf = math.log(1 + (6 - having + 0.5) / (having + 0.5))
        return idf * frequency * 2.2 / (frequency + 1.2 * (0.25 + 0.75 * length / average))

    scoring = (Relevance(Text.ABSTRACT, "x"), Relevance(Text.ABSTRACT, "y", 0.5), Boost(phrase("x z"), 3))
    expected = {
        "b": 3 + bm25(4, 1, 2),
        "c": 3 + bm25(4, 1, 2),
        "d": bm25(4, 1, 4) + 0.5 * bm25(1, 2, 4),
        "f": bm25(4, 1, 2),
    }
    with engine.snapshot() as snapshot:
        scores = {match.id: match.score for match in snapshot.search(EVERYTHING, scoring, above=0)}
        assert list(scores) == list(expected)
        assert scores == pytest.approx(expected, rel=1e-4)
        assert [match.id for match in snapshot.search(phrase("z"), scoring)] == list("bcdfa")
        assert list(snapshot.search(phrase("z"), scoring, limit=0)) == []


def test_a_limit_cuts_ties_the_same_way_whatever_the_order_of_writing(engine):
    names = [f"NCT000{n:05}" for n in range(400)]
    shuffled = random.Random(0).sample(names, len(names))
    documents = [
        document(name, n, "same", numbers={Number.YEAR: 2000}, keys={Key.SOURCE: [name]})
        for n, name in enumerate(shuffled)
    ]
    for half in (documents[:200], documents[200:]):
        write(engine, half)
    with engine.snapshot() as snapshot:
        assert list(snapshot.tally(EVERYTHING, Key.SOURCE, 3)) == names[:3]
        for options in ({}, {"scoring": (Boost(phrase("same"), 1),)}, {"sort": Number.YEAR}):
            assert [match.id for match in snapshot.search(EVERYTHING, limit=3, **options)] == names[:3]


def test_sorting_tallies_and_expansions(engine):
    rows = [("a", 2001, "trial trials"), ("b", None, "trial"), ("c", 2010, "triad"), ("d", 2001, "trial"), ("e", 0, "")]
    write(
        engine,
        [
            document(
                id_,
                n,
                text,
                numbers={} if year is None else {Number.YEAR: year},
                keys={Key.SOURCE: text.split()},
            )
            for n, (id_, year, text) in enumerate(rows)
        ],
    )
    with engine.snapshot() as snapshot:
        assert [match.id for match in snapshot.search(EVERYTHING, sort=Number.YEAR)] == list("cadeb")
        scored = snapshot.search(EVERYTHING, (Boost(Not(phrase("trials")), 2),), sort=Number.YEAR, limit=3)
        assert [(match.id, match.score) for match in scored] == [("c", 2), ("d", 2), ("a", 0)]
        assert list(snapshot.tally(EVERYTHING, Number.YEAR, 9).items()) == [("2001", 2), ("0", 1), ("2010", 1)]
        assert list(snapshot.tally(EVERYTHING, Key.SOURCE, 2).items()) == [("trial", 3), ("triad", 1)]
        assert snapshot.tally(Range(Number.YEAR, 2005), Key.SOURCE, 9) == {"triad": 1}
        found = snapshot.expansions(Text.ABSTRACT, Wildcard("tria*"), 9)
        assert list(found.items()) == [("trial", 3), ("triad", 1), ("trials", 1)]
        assert snapshot.expansions(Text.ABSTRACT, Wildcard("*"), 1) == {"trial": 3}


def test_no_wildcard_is_capped(engine):
    words = ["w" + "".join(letters) for letters in product("abcdefghijkl", repeat=4)]  # More than either engine's cap.
    size = 100
    documents = [document(f"{n:05}", n, " ".join(words[n : n + size]) + " tail") for n in range(0, len(words), size)]
    write(engine, [*documents, document("far", 10**6, "waaaa x x x tail")])
    everything = [each.id for each in documents]
    assert ids(engine, phrase("w*")) == [*everything, "far"]
    assert ids(engine, phrase("w* tail")) == ids(engine, phrase("*#### *#### tail")) == everything
    assert ids(engine, Near((phrase("tail"),), (phrase("w*"), phrase("y z*")), 2)) == everything
    assert ids(engine, Terms(Text.ABSTRACT, tuple(words) + tuple(map(str, range(70_000))))) == [*everything, "far"]


def test_plans_of_great_width_depth_and_sharing(engine):
    write(engine, [document(str(n), n, f"w{n} common v{n % 2}") for n in range(8)])
    wide = Or(tuple(And((phrase(f"w{n} common"), phrase("v1"))) for n in range(3, 1500)))
    lines = [phrase("comm*"), Near((phrase("w*"),), (phrase("v0"),), 1)]
    for _ in range(600):  # Written out as a tree, the last line would have 2 ** 600 leaves.
        lines += [Or((lines[-2], lines[-1])), And((Not(Not(lines[-1])), lines[-2]))]
    with engine.snapshot() as snapshot:
        assert sorted(snapshot.ids(wide)) == ["3", "5", "7"]
        assert snapshot.counts(lines[:2] + lines[-2:]) == [8, 4, 8, 4]
        assert [match.id for match in snapshot.search(lines[-1], (Boost(wide, 1),))] == list("0246")


def test_proximity_nested_a_hundred_deep(engine):
    words = [f"w{n}" for n in range(101)]
    write(engine, [document("a", 1, " x ".join(words)), document("b", 2, " x ".join(words).replace("w50", "x w50"))])
    near = phrase("w0")
    for word in words[1:]:
        near = Near((near,), (phrase(word),), 1)
    assert ids(engine, near) == ["a"]


def test_metadata_of_any_size(engine):
    large = random.Random(0).randbytes(20_000_000)
    with engine.writer() as writer:
        for name, value in {"file/b": b"old", "file/a": b"", "file/gone": b"x", "words": large}.items():
            writer.put_metadata(name, value)
        writer.commit()
        with engine.snapshot() as before:
            for name, value in {"file/b": b"new", "file/gone": None, "words": large[1:], "never": None}.items():
                writer.put_metadata(name, value)
            writer.commit()
            assert before.metadata("words") == large
    with engine.snapshot() as snapshot:
        assert snapshot.metadata_keys("file/") == ["file/a", "file/b"]
        assert [snapshot.metadata(f"file/{name}") for name in ("a", "b", "gone")] == [b"", b"new", None]
        assert snapshot.metadata("words") == large[1:]
        assert snapshot.count(EVERYTHING) == 0


def test_metadata_is_lost_with_a_run_that_fails(engine):
    with pytest.raises(ZeroDivisionError), engine.writer() as writer:
        writer.put([document("a")])
        writer.put_metadata("ledger", b"read a")
        raise ZeroDivisionError
    with engine.writer() as writer, writer.snapshot() as snapshot:
        assert snapshot.metadata("ledger") is None


def test_an_export_of_more_than_ten_thousand_is_whole_during_writes(engine):
    names = [f"{n:05}" for n in range(10_500)]
    write(engine, [document(name, n, "x") for n, name in enumerate(names)])
    with engine.snapshot() as snapshot, engine.writer() as writer:
        exported = []
        for n, match in enumerate(snapshot.search(EVERYTHING, (Relevance(Text.ABSTRACT, "x"),), entries=True)):
            exported.append((match.id, match.entry))
            if n % 4000 == 0:
                writer.put([document(f"new {n}", 20_000 + n, "x x"), document(names[-1 - n], 40_000 + n, deleted=True)])
                writer.commit()
        assert snapshot.count(EVERYTHING) == len(names)
    assert exported == [(name, document(name, n, "x").entry) for n, name in enumerate(names)]


def test_one_writer_at_a_time_and_readers_never_wait(engine, location):
    other = open_engine(location)
    with engine.writer() as writer:
        writer.put([document("a")])
        writer.commit()
        with pytest.raises(IndexBusyError), other.writer():
            pass
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(ids, [other] * 8)) == [["a"]] * 8
    write(other, [document("b", 2)])
    assert ids(engine) == ["a", "b"]
    other.close()


def test_a_new_generation_replaces_the_old_only_when_complete(engine, location):
    reader = open_engine(location)
    with engine.writer() as writer:
        writer.put([document("old")])
        writer.put_metadata("old", b"")
        writer.commit()
        with pytest.raises(ZeroDivisionError), writer.next_generation() as failing:
            failing.put([document("lost")])
            failing.commit()
            raise ZeroDivisionError
        with reader.snapshot() as under_way:
            with writer.next_generation() as new:
                new.put([document("new")])
                new.commit()
                assert ids(reader) == ["old"]
                new.put_metadata("new", b"")
            assert ids(reader) == ["new"]
            assert under_way.get(["old"]) == [document("old").entry]
        writer.put([document("later", 2)])
        writer.commit()
    with reader.snapshot() as snapshot:
        assert (sorted(snapshot.ids(EVERYTHING)), snapshot.metadata_keys("")) == (["later", "new"], ["new"])
    reader.close()


KILLED = """
import os, sys
from picodex.engine import open_engine
from picodex.engine.protocol import Document
with open_engine(sys.argv[1]).writer() as writer, writer.next_generation() as new:
    new.put([Document("half done", 1, b"{}")])
    new.commit()
    os._exit(9)
"""


def test_a_kill_leaves_the_old_generation_whole_and_frees_the_lock(engine, location):
    write(engine, [document("old")])
    assert subprocess.run([sys.executable, "-c", KILLED, location], check=False).returncode == 9
    assert ids(engine) == ["old"]
    with engine.writer() as writer, writer.next_generation() as new:
        new.put([document("new")])
    assert ids(engine) == ["new"]
