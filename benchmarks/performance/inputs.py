"""The records, questions and strategies that are timed."""

import gzip
import json
from contextlib import suppress
from functools import cached_property

import picodex
from picodex.api.strategies import read_strategy
from picodex.engine.plan import EVERYTHING

SLOTS = ("population", "intervention", "comparator", "outcome", "until")
# The first 200 questions, and every eighth strategy from the first, were profiled while tuning.
TIMED_QUESTIONS, UNTUNED_STRATEGIES = slice(220, 421), slice(1, None, 4)


class Inputs:
    def __init__(self, data, work):
        self.data, self.work = data, work
        self.baseline = data / "retrieval/pubmed-pool/raw/pubmed20n0014.xml.gz"

    def written(self, name, rows):
        """Made once, since `index` takes a file with a new time stamp for a changed one."""
        if not (path := self.work / name).exists():
            path.write_text("".join(json.dumps(row) + "\n" for row in rows()), encoding="utf-8")
        return path

    @cached_property
    def records(self):
        with gzip.open(self.data / "retrieval/pubmed-pool/docs.jsonl.gz") as lines:
            return [{k: r[k] for k in ("id", "title", "abstract", "year") if r.get(k)} for r in map(json.loads, lines)]

    def pool(self):
        return self.written("pool.jsonl", lambda: self.records)

    def thousand(self):
        return self.written("thousand.jsonl", lambda: self.records[:: len(self.records) // 1000][:1000])

    def entries(self):
        """The indexed pool's records with their annotations."""
        if not (path := self.work / "entries.jsonl").exists():
            with picodex.open_index(self.work / "pool") as index, index.view() as view, path.open("wb") as file:
                file.writelines(match.entry + b"\n" for match in view.snapshot.search(EVERYTHING, entries=True))
        return path

    def full_abstracts(self):
        full = [record for record in self.records if len(record.get("abstract", "")) > 800]
        return full[1 :: len(full) // 6000][:6000]

    @cached_property
    def questions(self):
        lines = (self.data / "retrieval/leads-pico/train.jsonl").read_text(encoding="utf-8").splitlines()
        return [{k: topic[k] for k in SLOTS if topic.get(k)} for topic in map(json.loads, lines[TIMED_QUESTIONS])]

    @cached_property
    def strategies(self):
        """Those that picodex can run."""
        paths = []
        for path in sorted(self.data.glob("strategies/*-*.txt"))[UNTUNED_STRATEGIES]:
            with suppress(picodex.UsageError):
                read_strategy(path.read_text(encoding="utf-8"))
                paths.append(path)
        return paths
