from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.vectors import record_index
from picodex.vectors.encoder import unit_rows
from picodex.vectors.record_index import Part, RecordIndex, Scan
from picodex.vectors.records import DIMENSIONS, FEATURES, encode, quantise, record_vectors, restore

VECTORS = unit_rows(np.random.default_rng(0).standard_normal((4 * 2000, DIMENSIONS))).reshape(-1, 4, DIMENSIONS)


def written(sequence, row=None):
    row = sequence if row is None else row
    return sequence, f"é{row}", np.array((row % 100, False, quantise(VECTORS[row])), FEATURES).tobytes()


def test_other_words_for_a_thing_lie_nearer_than_other_things():
    asked, same, other = encode(["smoking cessation", "quitting tobacco", "knee replacement"])
    assert asked @ same > asked @ other + 0.2
    assert not encode(["", "of the 2024"]).any()
    assert encode([]).shape == (0, DIMENSIONS)


def test_a_role_without_words_is_stood_in_for_by_the_whole_record():
    whole, population, intervention, _ = record_vectors("Budesonide for asthma", "", ["asthma", "", ""])
    assert intervention == pytest.approx(whole)
    assert population == pytest.approx(encode(["asthma"])[0], abs=1e-6)


def test_codes_estimate_cosines_without_bias():
    texts = encode(
        ["metformin for type 2 diabetes", "insulin in diabetic children", "hip fracture", "stroke and aspirin"]
    )
    assert restore(quantise(texts)) @ texts.T == pytest.approx(texts @ texts.T, abs=0.1)
    assert np.einsum("rvd,rvd->rv", restore(quantise(VECTORS)), VECTORS).mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("scan", Scan)
def test_the_scan_of_signs_finds_the_records_that_are_near(scan):
    index = RecordIndex([Part().extended(map(written, range(1, 2000)), 2000)])
    blend = VECTORS[[3, 700, 1999]][:, scan.value].sum(0)
    assert sorted(index.nearest(scan, blend, 3)[0]) == ["é1999", "é3", "é700"]
    assert index.nearest(scan, 0 * blend, 3)[0] == []


@pytest.mark.parametrize("count", [1, 15, 50, 400])
def test_a_deep_scan_gives_what_a_shallow_one_would(count):
    index = RecordIndex([Part().extended(map(written, range(start, start + 999)), start + 999) for start in (1, 1000)])
    shallow, deep = (index.scan(Scan.RECORD, VECTORS[5, 0], most).nearest(count)[0] for most in (count, 400))
    assert sorted(deep) == sorted(shallow)
    assert "é5" in deep


@mock.patch.object(record_index, "PART_SIZE", 8)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=24), st.randoms(), st.integers(1, 12))
def test_neither_the_order_of_writing_nor_its_steps_change_the_nearest(rows, chance, count):
    def nearest(order, step):
        records = [(sequence, f"{name}", written(1, rows[name])[2]) for sequence, name in enumerate(order, 1)]
        parts = []
        for first in range(0, len(records), 8):
            part, own = Part(), records[first : first + 8]
            for start in range(0, len(own), step):
                part = part.extended(own[start : start + step], own[start : start + step][-1][0])
            parts.append(part)
        index = RecordIndex(parts)
        assert index.features([s for s, _, _ in records]).tobytes() == b"".join(packed for _, _, packed in records)
        return sorted(index.nearest(Scan.RECORD, VECTORS[0, 0], count)[0])

    assert nearest(range(len(rows)), 8) == nearest(chance.sample(range(len(rows)), len(rows)), 3)


def test_a_record_that_the_index_lacks_is_blank():
    index = RecordIndex([Part().extended([written(2), written(5)], 6)])
    assert index.features([5, 3, 10**6, 2])["trial_percent"].tolist() == [5, 0, 0, 2]


@given(st.data())
def test_a_file_with_any_wrong_or_missing_byte_counts_as_empty(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("part") / "0.index"
    Part().extended(map(written, range(1, 6)), 7).save(path)
    assert Part.read(path).position == 7
    content = bytearray(path.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    content[place] ^= data.draw(st.integers(1, 255))
    path.write_bytes(data.draw(st.sampled_from([content, content[:place]])))
    assert Part.read(path).position == 0
