"""Time what writes an index, and grow one to a million records."""

import os
import tempfile
import time
from pathlib import Path
from unittest import mock

import httpx
import msgspec
from msgspec.structs import replace

import picodex
from benchmarks.performance.corpus import Corpus
from benchmarks.performance.processes import run, watching
from picodex.indexer.duplicates.copies import PUBMED, as_copy
from picodex.indexer.run import running
from picodex.indexer.workers.pool import Pool
from picodex.records import Found
from tests.indexer import services
from tests.indexer.library import article, ris

STEP = 100_000
SAMPLE = 10_000


def grow(inputs, location, start, end):
    """One run of the real indexer. Gives the records a second in each step, and the peak memory until its end."""
    corpus, annotations, steps = Corpus(inputs.entries()), {}, []
    began = last = time.perf_counter()

    def annotated(pool, entries, submit=Pool.submit):
        """An entry that has an annotation skips the model, whose cost does not depend on the index's size."""
        return submit(pool, [replace(entry, annotation=annotations.pop(entry.id)) for entry in entries])

    with (
        mock.patch.object(Pool, "submit", annotated),
        watching(os.getpid()) as peaks,
        running(location, picodex.Setup()) as indexing,
    ):
        for number in range(start, end):
            record, annotations[record.id] = corpus.made(number)
            indexing.add(as_copy(Found(record, "", PUBMED), PUBMED, "invented"))
            if (number + 1) % STEP == 0:
                rate = min(STEP, number + 1 - start) / (time.perf_counter() - last)
                steps.append({"records": number + 1, "rate": rate, **peaks})
                last = time.perf_counter()
    return {"steps": steps, "seconds": time.perf_counter() - began, **peaks}


def invented(inputs, start, count):
    """A file of the corpus's records, for the real model to annotate. Their PMIDs are their ids."""

    def rows():
        corpus = Corpus(inputs.entries())
        for number in range(start, start + count):
            yield {k: v for k, v in msgspec.to_builtins(corpus.made(number)[0]).items() if k != "id"}

    return inputs.written(f"invented-{start}-{count}.jsonl", rows)


def indexed(location, file):
    """`picodex index FILE`, with the records that it added and the bytes that it wrote or replaced."""
    before, files = records_in(location), files_in(location)
    took = run("index", file, "--index", location)
    if (added := records_in(location) - before) <= 0:
        raise RuntimeError(f"{location} has these records already; remove it, or the whole work folder.")
    written = sum(size for _, _, size in files_in(location) - files)
    return {**took, "records": added, "written": written, "size": size_of(location)}


def indexed_sample(inputs, location, start):
    return indexed(location, invented(inputs, start, SAMPLE))


def copied(source, target):
    return {**run("copy", target, "--index", source), "records": records_in(target), "size": size_of(target)}


def upkeep(location, inputs, start):
    """The commands of a nightly job. The index is left as it was."""
    file = invented(inputs, start, 1000)
    adding, first = indexed(location, file), next(picodex.read_records(file)).id
    commands = {
        "`index`, nothing new": ["index", file],
        "`remove`, one record": ["remove", first],
        "`remove --source`, 1,000 records": ["remove", "--source", file.name],
    }
    seconds = {name: run(*command, "--index", location)["seconds"] for name, command in commands.items()}
    return {"adding": adding, "seconds": {"`index`, adding 1,000 records": adding["seconds"], **seconds}}


def rulings(location):
    """Ruling on two invented records, which are removed again."""
    with tempfile.TemporaryDirectory() as folder:
        file = ris(Path(folder, "rulings.ris"), {"TI": "Inventopril for gout"}, {"TI": "An invented trial of rest"})
        one, other = (record.id for record in picodex.read_records(file))
        run("index", file, "--index", location)
    commands = ("studies link", "studies unlink", "duplicates merge", "duplicates split")
    took = {f"`{command}`": run(*command.split(), one, other, "--index", location) for command in commands}
    run("remove", "--source", file.name, "--index", location)
    return {name: {"CLI": [each["seconds"]]} for name, each in took.items()}


def syncing(inputs, location):
    """`sync pubmed` from the tests' stand-in on loopback, into a new index. A real download adds its own time."""
    records = inputs.full_abstracts()[:2000]
    papers = [article(n, record.get("title"), record["abstract"]) for n, record in enumerate(records, 1)]
    with services.serving() as mirror:
        command = ("sync", "pubmed", "--everything", "--base-url", mirror.url, "--index", location)
        mirror.publish("baseline", "pubmed26n0001", *papers[::2])
        mirror.publish("updatefiles", "pubmed26n0002", *papers[1::2])
        first, again = run(*command), run(*command)
    return {**first, "records": records_in(location), "size": size_of(location), "again": again}


def records_in(location):
    with picodex.open_index(location) as index:
        return picodex.status(location).records if index.engine.exists() else 0


def files_in(location):
    return {(path, (found := path.stat()).st_mtime_ns, found.st_size) for path in Path(location).rglob("*.*")}


def size_of(location):
    if isinstance(location, Path):
        return sum(size for _, _, size in files_in(location))
    return httpx.get(f"{location}*/_stats/store").json()["_all"]["primaries"]["store"]["size_in_bytes"]
