"""Whatever the order, the batches and the interruptions, the index ends the same."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from picodex.entries import Copy
from picodex.indexer.duplicates import incremental
from picodex.indexer.duplicates.copies import NUMBERED_FILES, PUBMED
from picodex.indexer.duplicates.doubts import without_flag
from picodex.indexer.duplicates.overlay import Overlay
from picodex.indexer.metadata import Decisions
from picodex.indexer.run import running, writing
from picodex.records import Record
from picodex.schema.documents import DocumentBuilder
from picodex.vocabulary import Vocabulary
from tests.indexer.library import Tiny, live, setup

TITLES = (
    "Inhaled placebo for invented asthma in adults",
    "Inhaled placebo for invented asthma in adults: a trial",
    "Other",
)


@st.composite
def copies(draw):
    """Few values, so that most copies resemble, revise or contradict another."""
    fields = {
        "title": draw(st.sampled_from(TITLES)),
        "doi": draw(st.sampled_from(["", "10.1000/a", "10.1000/a", "10.1000/b"])),
        "authors": draw(st.sampled_from([(), ("Placeholder, A",), ("Placeholder, A",)])),
        "pages": draw(st.sampled_from(["", "", "10-19", "20-29"])),
    }
    number = draw(st.integers(1, 3))
    kind = draw(st.sampled_from(["feed", "deletion", "export", "loose", "loose", "own"]))
    if kind in ("feed", "export"):  # Of unrelated titles with one PMID, the first keeps the id.
        fields["title"] = TITLES[2] if number == 3 else draw(st.sampled_from(TITLES[:2]))
    match kind:
        case "feed":
            record = Record(str(number), pmid=str(number), year=2020, **fields)
            return Copy(record.id, PUBMED, record, NUMBERED_FILES, version=draw(st.integers(1, 2)))
        case "deletion":
            return Copy(str(number), PUBMED, None, NUMBERED_FILES, version=draw(st.integers(1, 2)), withdrawn=True)
        case "export":
            return Copy(str(number), "Embase", Record(str(number), pmid=str(number), year=2020, **fields))
        case "loose":
            return Copy("", draw(st.sampled_from(["Embase", "Scopus"])), Record("", year=2020, **fields))
        case _:
            return Copy("", "mine", Record("", year=2020, **fields), own_id=True)


@st.composite
def histories(draw):
    """The same copies in two orders. Each has its own revision, as if from a file of its own."""
    made = []
    for number, copy in enumerate(draw(st.lists(copies(), min_size=2, max_size=9)), 1):
        name = copy.id or f"{'key' if copy.own_id else 'ref'}-{number}"
        record = copy.record and replace(copy.record, id=name)
        made.append(replace(copy, id=name, record=record, origin=copy.origin or f"file-{number}", revision=number))
    return made, draw(st.permutations(made))


def state(entries):
    return {entry.id: replace(without_flag(entry), sequence=0) for entry in entries if not entry.deleted}


def settled(overlay, batches):
    """Staged and never written, which is far quicker than a commit."""
    entries = {}
    for batch in batches:
        for entry in incremental.arrive(overlay, Decisions(), batch).entries:
            entries[entry.id] = overlay.stage(entry)
    return state(entries.values())


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    with writing(tmp_path_factory.mktemp("orders") / "index", create=True) as (_, opened):
        yield opened


@settings(max_examples=400)
@given(histories())
def test_order_and_repetition_do_not_matter(writer, history):
    together, shuffled = history
    expected = settled(Overlay(writer), [together])
    assert settled(Overlay(writer), [[copy] for copy in (*shuffled, *together)]) == expected
    assert settled(Overlay(writer), [[copy] for copy in shuffled]) == expected

    held = [report for entry in expected.values() for report in {copy.id for copy in entry.copies}]
    assert len(held) == len(set(held))
    assert {copy.id for copy in together if copy.source != PUBMED} <= set(held)
    for entry in expected.values():
        assert len({copy.id for copy in entry.copies if copy.id.isdecimal()}) <= 1
        assert len({copy.id for copy in entry.copies if copy.own_id}) <= 1
        assert len(entry.merges) == len({copy.id for copy in entry.copies}) - 1


def add(location, batch):
    with running(location, setup()) as run:
        for copy in batch:
            run.add(copy)


@settings(max_examples=15)
@given(histories(), st.data())
def test_a_rerun_mends_a_batch_that_was_half_written(history, data):
    """A server keeps what it was sent before a kill, even half of a merge."""
    together, shuffled = history
    cut = data.draw(st.integers(1, len(shuffled) - 1))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # tantivy may lock it late.
        clean, killed = Path(scratch, "clean"), Path(scratch, "killed")
        add(clean, together)
        add(killed, shuffled[:cut])
        with writing(killed, create=False) as (_, writer):
            overlay = Overlay(writer)
            entries = [
                overlay.stage(entry) for entry in incremental.arrive(overlay, Decisions(), shuffled[cut:]).entries
            ]
            for entry in entries[: data.draw(st.integers(0, len(entries)))]:
                annotated = entry if entry.deleted else replace(entry, annotation=Tiny().annotate([entry.record])[0])
                writer.put([DocumentBuilder(Vocabulary.bundled()).document(annotated)])
            writer.commit()
        add(killed, shuffled[cut:])
        assert state(live(killed).values()) == state(live(clean).values())
