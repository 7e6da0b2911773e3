import random
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.vectors import ConceptSpace, TripletIndex, triplets
from picodex.vectors.neighbours import EXACT_LIMIT
from picodex.vocabulary import Vocabulary

VOCABULARY = Vocabulary.bundled()
SPACE = ConceptSpace(VOCABULARY)
FILE = "triplets-0.index"


def invented_keys(count):
    chance = random.Random(0)
    facets = [sorted(VOCABULARY.narrower(VOCABULARY.lookup(top)[0])) for top in ("heart diseases", "amines", "pain")]
    keys = {}
    while len(keys) < count:
        keys["|".join(chance.choice(concepts) for concepts in facets)] = None
    return list(keys)


KEYS = invented_keys(EXACT_LIMIT + 600)


def nearest(index, key, k=1):
    return [found for found, _ in index.search(SPACE.triplet_vectors([key]), k)[0]]


@mock.patch.object(triplets, "PART_SIZE", 4)
@given(
    st.lists(st.tuples(st.lists(st.sampled_from([*KEYS[:12], "D001249||", "|C000591245|"])), st.booleans()), max_size=5)
)
def test_holds_each_key_once_through_any_adding_and_reopening(tmp_path_factory, batches):
    folder = tmp_path_factory.mktemp("triplets")
    index, added = TripletIndex(folder, SPACE), set()
    for position, (keys, reopen) in enumerate(batches, 1):
        index.add(keys, position)
        added.update(keys)
        if reopen:
            index.save()
            index = TripletIndex(folder, SPACE)
    assert index.position == len(batches)
    assert sorted(nearest(index, KEYS[0], 100)) == sorted(added)
    assert all(nearest(index, key) == [key] for key in added)


@mock.patch.object(triplets, "PART_SIZE", 4)
def test_adding_leaves_full_parts_as_they_are(tmp_path):
    files = []
    for position, keys in enumerate((KEYS[:9], KEYS[:11]), 1):
        index = TripletIndex(tmp_path, SPACE)
        index.add(keys, position)
        index.save()
        files.append({path.name: path.stat().st_ino for path in tmp_path.iterdir()})
    assert [name for name in files[1] if files[0][name] != files[1][name]] == ["triplets-2.index"]


@mock.patch.object(triplets, "PART_SIZE", 4)
def test_parts_that_two_savers_mixed_never_claim_keys_that_they_lack(tmp_path):
    ours, theirs = (TripletIndex(tmp_path / name, SPACE) for name in ("ours", "theirs"))
    ours.add(KEYS[:3], 1)
    ours.add(KEYS[3:6], 2)
    theirs.add(KEYS[2:6], 0)
    theirs.add(KEYS[:2], 2)
    for index in (ours, theirs):
        index.save()
    (tmp_path / "theirs/triplets-1.index").replace(tmp_path / "ours/triplets-1.index")
    mixed = TripletIndex(tmp_path / "ours", SPACE)
    assert (mixed.position, len(mixed)) == (1, 4)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    for position, keys in enumerate((KEYS[:100], KEYS[:-300], KEYS), 1):
        index = TripletIndex(folder, SPACE)
        index.add(keys, position)
        index.save()
    return folder


def test_a_large_index_is_compressed_and_nearly_exact(large):
    index, vectors = TripletIndex(large, SPACE), SPACE.triplet_vectors(KEYS)
    assert (large / FILE).stat().st_size < vectors.nbytes / 2
    assert len(index) == len(KEYS)
    shared = 0
    for query, hits in zip(vectors[-20:], index.search(vectors[-20:], 100), strict=True):
        exact = {KEYS[n] for n in np.argsort(-vectors @ query)[:100]}
        shared += len(exact & dict(hits).keys())
    assert shared >= 0.95 * 20 * 100


def test_a_reader_is_undisturbed_by_a_later_save(tmp_path):
    writer = TripletIndex(tmp_path, SPACE)
    writer.add(KEYS[:5], 1)
    writer.save()
    reader = TripletIndex(tmp_path, SPACE)
    writer.add(KEYS[5:50], 2)
    writer.save()
    assert sorted(nearest(reader, KEYS[0], 100)) == sorted(KEYS[:5])
    assert [path.name for path in tmp_path.iterdir()] == [FILE]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-1],
        lambda content: bytes(len(content)),
        lambda content: content.replace(b"IxFI", b"????"),
        lambda content: content.replace(VOCABULARY.fingerprint.encode(), b"0" * 16),
    ],
)
def test_a_damaged_or_foreign_file_counts_as_empty(tmp_path, damage):
    index = TripletIndex(tmp_path, SPACE)
    index.add(KEYS[:5], 7)
    index.save()
    (tmp_path / FILE).write_bytes(damage((tmp_path / FILE).read_bytes()))
    index = TripletIndex(tmp_path, SPACE)
    assert (index.position, nearest(index, KEYS[0])) == (0, [])


def test_saving_where_nothing_can_be_written_raises_os_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError):
        TripletIndex(tmp_path / "file" / "cache", SPACE).save()
