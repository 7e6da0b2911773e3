"""Generated plans give the same records on every engine and on the obvious matcher."""

import random
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from picodex.engine.embedded import listing
from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import And, Boost, Exists, Near, Not, Or, Phrase, Range, Relevance, Terms, Wildcard, or_unknown
from tests.engine.samples import document, open_engine
from tests.locations import fresh_location
from tests.obvious import matching_ids

WORDS = ["a", "ab", "abc", "b", "ba", "cab", "c", "d", "e", "жук"]
PATTERNS = ["a*", "ab*", "*b", "?b", "a#", "#", "*", "c?b", "ab?", "*a*", "ж#к", "zz*"]
KEYS = ["k1", "k2", "k3", "two words"]


def invented_documents(count):
    rng = random.Random(0)

    def values(longest):
        words = rng.sample(WORDS, 6) + ["x"] * 3
        return [" ".join(rng.choices(words, k=rng.randint(1, longest))) for _ in range(rng.randint(0, 2))]

    return [
        document(
            f"r{n}" if n % 7 else f"a record with the long id {n}",
            sequence=n + 1,
            texts={Text.TITLE: values(5), Text.ABSTRACT: values(14), Text.JOURNAL: values(14)},
            keys={Key.HEADING: rng.sample(KEYS, rng.randint(0, 2))},
            numbers={Number.YEAR: rng.randint(2000, 2005)} if n % 3 else {},
            deleted=n % 20 == 0,
        )
        for n in range(count)
    ]


# Enough that some proximity tests go through the engine's positions, and others through the stored words.
DOCUMENTS = invented_documents(700)


@pytest.fixture(scope="module", params=["folder", "server"])
def engine(request, tmp_path_factory):
    with fresh_location(request.param, tmp_path_factory.mktemp("generated")) as location:
        engine = open_engine(location)
        with engine.writer() as writer:
            for batch in (DOCUMENTS[:300], DOCUMENTS[250:500], DOCUMENTS[500:]):
                writer.put(batch)
                writer.put_metadata("a note", b"is no record")
                writer.commit()
        yield engine
        engine.close()


def several(items, least=1, most=3):
    return st.lists(items, min_size=least, max_size=most).map(tuple)


def positional(field):
    word = st.sampled_from(WORDS) | st.sampled_from(PATTERNS).map(Wildcard)
    phrase = st.builds(Phrase, st.just(field), several(word, most=1) | several(word))

    def near(operand):
        gap = st.integers(0, 5) | st.sampled_from([11, 12, 13, 99, 100, 500])
        return st.builds(Near, several(operand), several(operand, most=2), gap, st.booleans())

    return phrase | near(phrase) | near(phrase | near(phrase))


POSITIONAL = positional(Text.TITLE) | positional(Text.ABSTRACT) | positional(Text.JOURNAL)
YEAR = st.none() | st.integers(1999, 2006) | st.sampled_from([-1, 0, 10**30])
LEAVES = st.one_of(
    POSITIONAL,
    st.builds(Terms, st.just(Key.HEADING), several(st.sampled_from(KEYS), 0)),
    st.builds(Terms, st.just(Text.TITLE), several(st.sampled_from(WORDS), 0, 6)),
    st.builds(Range, st.just(Number.YEAR), YEAR, YEAR),
    st.builds(Exists, st.sampled_from([Text.TITLE, Text.AUTHORS, Key.HEADING, Key.SEX, Key.ID, Number.YEAR])),
)
PLANS = st.recursive(
    LEAVES,
    lambda plan: st.builds(And, several(plan, 0)) | st.builds(Or, several(plan, 0)) | st.builds(Not, plan),
    max_leaves=6,
)


@settings(max_examples=120)
@given(POSITIONAL)
def test_phrases_and_proximity(engine, plan):
    with engine.snapshot() as snapshot:
        assert sorted(snapshot.ids(plan)) == sorted(matching_ids(plan, DOCUMENTS))


@settings(max_examples=80)
@given(PLANS)
def test_every_way_of_asking_agrees(engine, plan):
    expected = sorted(matching_ids(plan, DOCUMENTS))
    living = sum(not document.deleted for document in DOCUMENTS)
    with engine.snapshot() as snapshot:
        assert sorted(snapshot.ids(plan)) == expected
        assert [match.id for match in snapshot.search(plan, limit=30)] == expected[:30]
        assert snapshot.count(plan) == len(expected)
        assert snapshot.counts([plan, Not(plan)]) == [len(expected), living - len(expected)]


@settings(max_examples=25)
@given(PLANS, PLANS)
def test_hits_are_the_same_however_many_pages_they_fill(engine, plan, boosted):
    def answers():
        with engine.snapshot() as snapshot:
            ranked = snapshot.search(plan, (Boost(boosted, 2),), sort=Number.YEAR)
            return sorted(snapshot.ids(plan)), list(ranked), list(snapshot.stored())

    in_one_page = answers()
    with mock.patch.object(listing, "PAGE", 7):
        assert answers() == in_one_page


@settings(max_examples=40)
@given(PLANS, PLANS, PLANS, st.sampled_from([0, 1, 2]))
def test_a_least_score_only_cuts_the_list_short(engine, plan, one, other, above):
    scoring = Boost(one, 1), Boost(other, 2)
    with engine.snapshot() as snapshot:
        expected = [match for match in snapshot.search(plan, scoring, limit=20) if match.score > above]
        assert list(snapshot.search(plan, scoring, limit=20, above=above)) == expected


@settings(max_examples=40)
@given(PLANS, PLANS, PLANS)
def test_expecting_few_matches_changes_no_score(engine, plan, one, other):
    scoring = Boost(one, 1), Boost(other, 2), Relevance(Text.ABSTRACT, "ab")
    with engine.snapshot() as snapshot:
        usual, few = ({m.id: m.score for m in snapshot.search(plan, scoring, expected=n)} for n in (None, 1))
    assert few == pytest.approx(usual)


@given(YEAR, YEAR)
def test_a_filter_keeps_the_records_that_lack_its_number(low, high):
    wanted = Range(Number.YEAR, low, high)
    expected = matching_ids(wanted, DOCUMENTS) | matching_ids(Not(Exists(Number.YEAR)), DOCUMENTS)
    assert matching_ids(or_unknown(wanted, Number.YEAR), DOCUMENTS) == expected
