from contextlib import closing
from types import SimpleNamespace

import msgspec

from picodex.entries import Entry
from picodex.indexer.workers import pool as pools
from picodex.indexer.workers.worker import Brief, Reply
from picodex.records import Record
from picodex.vectors import neighbours


def test_jobs_grow_once_a_worker_has_found_a_gpu(monkeypatch):
    entries = [Entry(Record(str(n), abstract="invented " * 200)) for n in range(200)]
    monkeypatch.setattr(pools, "send", lambda *_: None)
    monkeypatch.setattr(pools, "receive", lambda _: msgspec.msgpack.encode(Reply(device="cuda")))
    with closing(pools.Pool(Brief(b"", None, "auto", False), workers=2)) as pool:
        assert len(pool._jobs(entries)) > 1
        pool._idle.put(SimpleNamespace(stdin=True, stdout=True))
        pool._ask(b"")
        assert len(pool._jobs(entries)) == 1


def test_a_workers_searchers_share_one_small_reservation_of_the_gpu(monkeypatch):
    reserved = []
    faiss = SimpleNamespace(
        get_num_gpus=lambda: 1,
        StandardGpuResources=lambda: SimpleNamespace(setTempMemory=reserved.append),
        index_cpu_to_gpu=lambda resources, device, index: index,
    )
    monkeypatch.setattr(neighbours, "_faiss", lambda: faiss)
    for _ in range(3):
        neighbours.Searcher(object(), "cuda")
    neighbours._gpu_resources.cache_clear()
    assert reserved == [64 << 20]
