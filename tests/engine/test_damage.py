"""Damage is found, is named in one sentence, and never makes picodex remove what is left. The records are invented."""

import json
import random
import shutil
from base64 import b64encode

import httpx
import pytest

from picodex.engine.fields import Key, Number, Text
from picodex.engine.plan import EVERYTHING, Near, Relevance, Wildcard
from picodex.errors import PicodexError
from tests.engine.samples import document, ids, labels, open_engine, phrase, write

MARKER = "picodex-index.json"


def fill(location, count):
    rng = random.Random(0)
    words = [rng.randbytes(3).hex() for _ in range(3000)]
    with open_engine(location).writer() as writer:
        for n in range(count):
            text = " ".join(["trial", *rng.choices(words, k=20)])
            writer.put([document(f"r{n}", n + 1, text, keys={Key.SOURCE: words[n : n + 2]}, numbers={Number.YEAR: n})])
        writer.put_metadata("large", rng.randbytes(1_100_000))
        writer.put_metadata("small", b"a ruling")
        writer.commit()
        writer.put([document("r0", count + 1, deleted=True)])
        writer.commit()


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    fill(folder := tmp_path_factory.mktemp("filled"), 400)
    return folder


@pytest.fixture
def folder(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "index")


def checked_files(folder):
    return sorted(path for path in folder.glob("generation-1/*") if path.name[0] != "." and path.name != "meta.json")


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def read_in_every_way(location):
    with open_engine(location).snapshot() as snapshot:
        snapshot.counts([phrase("a*"), Near((phrase("trial"),), (phrase("b* c*"),), 9)])
        list(snapshot.search(EVERYTHING, (Relevance(Text.ABSTRACT, "trial"),), sort=Number.YEAR, entries=True))
        snapshot.tally(EVERYTHING, Key.SOURCE, 5), snapshot.expansions(Text.ABSTRACT, Wildcard("*a"), 5)
        snapshot.get(["r0", "r7"]), list(snapshot.ids(EVERYTHING)), list(snapshot.stored())
        list(map(snapshot.metadata, snapshot.metadata_keys("")))


def test_one_changed_bit_or_a_missing_file_fails_verification(folder):
    rng = random.Random(0)
    open_engine(folder).verify()
    files = checked_files(folder)
    assert {file.suffix for file in files} >= {".term", ".store", ".del", ".metadata", ".dictionary"}
    for file in files:
        whole = file.read_bytes()
        changed = bytearray(whole)
        changed[rng.randrange(max(1, len(whole) - 100))] ^= 1
        for spoil in (lambda: file.write_bytes(changed), lambda: file.write_bytes(whole[:-1]), file.unlink):  # noqa: B023
            spoil()
            with pytest.raises(PicodexError, match="is damaged"):
                open_engine(folder).verify()
        file.write_bytes(whole)
    open_engine(folder).verify()


@pytest.mark.parametrize("change", [-1, 1])
def test_a_miscounting_commit_fails_verification(folder, change):
    commit = json.loads((file := folder / "generation-1/meta.json").read_text())
    min(commit["segments"], key=lambda segment: segment["max_doc"])["max_doc"] += change
    file.write_text(json.dumps(commit))
    with pytest.raises(PicodexError, match="damaged"):
        open_engine(folder).verify()


def test_a_zeroed_page_never_gives_a_traceback(folder):
    rng, messages = random.Random(0), []
    for file in checked_files(folder):
        whole = file.read_bytes()
        pages = range(0, len(whole), 4096)
        for start in rng.sample(pages, min(len(pages), 3)):
            file.write_bytes(whole[:start] + bytes(len(whole[start : start + 4096])) + whole[start + 4096 :])
            try:
                read_in_every_way(folder)
            except PicodexError as error:
                messages.append(str(error))
        file.write_bytes(whole)
    assert len(messages) > 10
    assert all("damaged" in message and "\n" not in message for message in messages)


def test_the_records_can_be_read_when_only_the_postings_are_damaged(folder):
    with open_engine(folder).contents() as contents:
        before = list(contents.stored()), contents.metadata_keys(""), contents.metadata("small")
    file = max(folder.glob("generation-1/*.idx"), key=lambda path: path.stat().st_size)
    whole = file.read_bytes()
    file.write_bytes(whole[:4096] + bytes(4096) + whole[8192:])
    with pytest.raises(PicodexError, match="index --refresh"):
        open_engine(folder).verify()
    with open_engine(folder).contents() as contents:
        assert (list(contents.stored()), contents.metadata_keys(""), contents.metadata("small")) == before


def assert_refused_and_unchanged(folder, message):
    before = everything_in(folder)
    engine = open_engine(folder)
    for attempt in (lambda: ids(engine), lambda: write(engine, [document("new", 999)]), engine.verify, engine.contents):
        with pytest.raises(PicodexError, match=message) as failure:
            attempt()
        assert "\n" not in str(failure.value)
    assert everything_in(folder) == before


@pytest.mark.parametrize(
    ("spoilt", "message"),
    [
        ({MARKER: '{"layout": 3}'}, "upgrade picodex"),
        ({MARKER: "[]"}, "damaged"),
        ({MARKER: ""}, "damaged"),
        ({"generation-1/meta.json": "{"}, "damaged"),
        ({"generation-1/meta.json": None}, "damaged"),
        ({"generation-1/meta.json": None, MARKER: None}, "damaged"),
        ({"generation-1/*.store": ""}, "damaged"),
    ],
)
def test_a_damaged_or_later_index_is_refused(folder, spoilt, message):
    for pattern, content in spoilt.items():
        file = next(folder.glob(pattern))
        file.unlink() if content is None else file.write_text(content)
    assert_refused_and_unchanged(folder, message)


def test_an_index_of_which_only_the_cache_is_left_does_not_start_afresh(folder):
    shutil.rmtree(folder / "generation-1")
    (folder / MARKER).unlink()
    (folder / "cache").mkdir()
    assert_refused_and_unchanged(folder, "records are gone")


@pytest.mark.parametrize("with_its_generation", [False, True])
def test_an_older_marker_never_costs_the_newer_generation(filled, folder, with_its_generation):
    engine = open_engine(folder)
    with engine.writer() as writer, writer.next_generation() as new:
        new.put([document("a")])
    shutil.copy(filled / MARKER, folder)
    if with_its_generation:
        shutil.copytree(filled / "generation-1", folder / "generation-1")
    assert_refused_and_unchanged(folder, f"delete.* {MARKER}")

    shutil.rmtree(folder / "generation-1", ignore_errors=True)
    (folder / MARKER).unlink()
    assert ids(engine) == ["a"]
    write(engine, [document("b", 2)])
    assert ids(engine) == ["a", "b"]


@pytest.mark.parametrize(
    ("which", "script", "message"),
    [
        ({"term": {"id": "r3"}}, None, "has 4 of the 5 entries"),
        ({"term": {"id": "r3"}}, "ctx._source.entry += ' '", "record r3 does not match"),
        ({"exists": {"field": "note_piece_of"}}, None, "part of its metadata large is missing"),
        ({"term": {"note": "small"}}, f"ctx._source.note_value = '{b64encode(b'another').decode()}'", "metadata small"),
    ],
)
def test_what_was_lost_or_changed_on_a_server_fails_verification(server_location, which, script, message):
    fill(server_location, 5)
    engine = open_engine(server_location)
    engine.verify()
    with engine.contents() as contents:
        assert labels(contents.stored()) == ["r1 2", "r2 3", "r3 4", "r4 5", "r0 6"]
    body = {"query": which, "_source": True}
    (hit,) = httpx.post(f"{server_location}.picodex-*/_search", json=body, timeout=60).json()["hits"]["hits"]
    target = {key: hit[key] for key in ("_index", "_id")} | ({"routing": hit["_routing"]} if "_routing" in hit else {})
    lines = [{"update": target}, {"script": script}] if script else [{"delete": target}]
    reply = httpx.post(
        f"{server_location.rpartition('/')[0]}/_bulk?refresh=true",
        content="".join(json.dumps(line) + "\n" for line in lines),
        headers={"content-type": "application/x-ndjson"},
        timeout=60,
    )
    assert not reply.json()["errors"]
    with pytest.raises(PicodexError, match=message):
        engine.verify()
