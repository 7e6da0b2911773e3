"""Refreshing and copying, and which model and vocabulary an index is written with."""

import json
import shutil

import pytest

from picodex.api import indexing
from picodex.api.status import status
from picodex.engine import open_engine
from picodex.errors import PicodexError, UsageError
from picodex.schema.catalogue import describe
from picodex.vocabulary import Vocabulary
from tests.indexer.library import Tiny, article, counts, deletion, index, jsonl, live, pubmed, setup, stored, titles


class Doubter(Tiny):
    def annotate(self, records):
        return [self.annotation("") for _ in records]


class Failing(Tiny):
    def annotate(self, records):
        raise MemoryError


@pytest.fixture
def source(folder, tmp_path):
    path = pubmed(tmp_path / "pubmed26n0002.xml", article(1, "An asthma trial"), article(2), deletion(3))
    index(folder, path)
    return path


def test_a_copy_has_every_entry_and_note(folder, source, location, tmp_path):
    target = location if "://" in location else tmp_path / "copy"
    assert indexing.copy_index(folder, target, setup(annotator=Failing())) == 2
    assert (stored(target), status(target)) == (stored(folder), status(folder))
    assert index(target, source).skipped_files == 1
    assert counts(index(target, pubmed(tmp_path / "pubmed26n0001.xml", article(3), article(4)))) == {
        "unchanged": 1,
        "added": 1,
    }


def test_a_copy_replaces_records_only_when_told_to(folder, source, tmp_path):
    index(tmp_path / "other", jsonl(tmp_path / "a.jsonl", {"id": "a", "title": "Mine"}))
    with pytest.raises(UsageError, match="--replace"):
        indexing.copy_index(folder, tmp_path / "other", setup())
    with pytest.raises(UsageError, match="another target"):
        indexing.copy_index(folder, folder, setup(), replace=True)
    indexing.copy_index(folder, tmp_path / "other", setup(), replace=True)
    assert titles(tmp_path / "other") == titles(folder)


def test_a_backup_made_with_cp_is_restored_even_over_a_damaged_index(folder, source, tmp_path):
    backup = shutil.copytree(folder, tmp_path / "backup")
    indexing.remove(folder, "1", setup())
    indexing.copy_index(backup, folder, setup(), replace=True)
    assert stored(folder) == stored(backup)

    for file in (*folder.glob("generation-*/meta.json"), folder / "picodex-index.json"):
        file.write_text("{")
    with pytest.raises(PicodexError, match=r"damaged.*add --replace"):
        indexing.copy_index(backup, folder, setup())
    indexing.copy_index(backup, folder, setup(), replace=True)
    assert status(folder, verify=True) == status(backup)


def test_a_damaged_index_never_replaces_its_backup(folder, source, tmp_path):
    indexing.copy_index(folder, tmp_path / "backup", setup())
    before = stored(folder)
    for file in folder.glob("generation-*/*.store"):
        file.write_bytes(bytes(20) + file.read_bytes()[20:])
    with pytest.raises(PicodexError, match="damaged"):
        indexing.copy_index(folder, tmp_path / "backup", setup(), replace=True)
    assert stored(tmp_path / "backup") == before


def test_another_model_needs_a_refresh_which_needs_no_files(folder, source, tmp_path):
    source.unlink()
    more = jsonl(tmp_path / "a.jsonl", {"id": "a", "title": "Mine"})
    with pytest.raises(UsageError, match="--refresh"):
        index(folder, more, annotator=Doubter())
    assert indexing.refresh(folder, setup(annotator=Doubter())).refreshed == 2
    assert {entry.annotation.trial_probability for entry in live(folder).values()} == {0}
    assert stored(folder)["3"].deleted
    assert index(folder, more, annotator=Doubter()).records == 3


def test_a_failed_refresh_leaves_the_index_as_it_was(folder, source):
    before = stored(folder)
    with pytest.raises(MemoryError):
        indexing.refresh(folder, setup(annotator=Failing()))
    assert stored(folder) == before


def test_an_index_keeps_its_own_vocabulary(folder, source, tmp_path):
    other = shutil.copytree(Vocabulary.bundled().folder, tmp_path / "vocabulary")
    header = json.loads((other / "vocabulary.json").read_text())
    (other / "vocabulary.json").write_text(json.dumps({**header, "name": "Other", "fingerprint": "other"}))
    with pytest.raises(UsageError, match="another vocabulary"):
        index(folder, source, vocabulary=other)
    indexing.refresh(folder, setup(vocabulary=other))
    shutil.rmtree(other)
    index(folder, jsonl(tmp_path / "a.jsonl", {"id": "a", "title": "Mine"}))
    indexing.refresh(folder, setup())
    assert (status(folder).vocabulary, status(folder).records) == ("Other", 3)

    unpacked = folder / "cache/vocabulary-other/terms.npy"
    whole = unpacked.read_bytes()
    unpacked.write_bytes(bytes(len(whole)))
    status(folder, verify=True)
    index(folder, jsonl(tmp_path / "b.jsonl", {"id": "b", "title": "Also mine"}))
    assert unpacked.read_bytes() == whole


def test_a_new_bundled_model_does_not_stop_the_nightly_job(folder, source, tmp_path):
    with open_engine(folder).writer() as writer:
        describe(writer, Vocabulary.bundled(), "an-earlier-release")
        writer.commit()
    warnings = []
    revised = pubmed(tmp_path / "pubmed26n0003.xml", article(2, keyword="added"))
    assert index(folder, revised, annotator=None, on_warning=warnings.append).updated == 1
    assert "--refresh" in warnings[0]
    assert "--refresh" in status(folder).warnings[0]
