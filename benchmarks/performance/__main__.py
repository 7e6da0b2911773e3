"""Time picodex, and write docs/performance.md.

python -m benchmarks.performance --work FOLDER [--server http://127.0.0.1:9200]

The folder keeps the indexes and each stage's result, so a stopped run goes on. Delete the result of a stage
that only reads to take it again.
"""

import argparse
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.performance import page, reading, rivals, writing
from benchmarks.performance.inputs import Inputs
from benchmarks.performance.processes import run, script

UNUSED = 30_000_000  # Invented records from this number on are in no grown index.


def stages(inputs, server, largest, all_on_server):
    """Each stage's name, function and arguments, in an order in which each finds what it needs."""
    thousand, pool, large = (inputs.work / name for name in ("thousand", "pool", "large"))
    yield "index folder thousand", writing.indexed, thousand, inputs.thousand()
    yield "index folder pool", writing.indexed, pool, inputs.pool()
    yield "index baseline", writing.indexed, inputs.work / "baseline", inputs.baseline
    small, sample = writing.STEP, writing.SAMPLE
    yield "grow small", writing.grow, inputs, large, 0, small
    yield "sample small", writing.indexed_sample, inputs, large, small
    yield "grow large", writing.grow, inputs, large, small + sample, largest

    yield "rival indexing", rivals.indexing, inputs
    yield "rival searching", rivals.searching, inputs, pool
    yield "rival size", rivals.size, inputs
    yield "sync", writing.syncing, inputs, inputs.work / "synced"
    yield "without an index", reading.without_an_index, inputs
    yield "busy server", reading.busy_server, pool, inputs
    yield "readers", script, "reading.py", inputs.data
    yield "exports", reading.exports, large

    places = {"folder thousand": thousand, "folder pool": pool, "folder large": large}
    if server:
        places |= {f"server {size}": f"{server}/picodex-benchmark-{size}" for size in ("thousand", "pool")}
        yield "index server thousand", writing.indexed, places["server thousand"], inputs.thousand()
        yield "copy server pool", writing.copied, pool, places["server pool"]
    for place, location in places.items():
        yield f"read {place}", reading.each_operation, location, inputs
        yield f"saved {place}", reading.saved_searches, location, inputs
        yield f"screening {place}", reading.screening, location, inputs
        yield f"rulings {place}", writing.rulings, location
        yield f"upkeep {place}", writing.upkeep, location, inputs, UNUSED
    yield "sample large", writing.indexed_sample, inputs, large, largest
    yield "copy folder thousand", writing.copied, thousand, inputs.work / "copy"
    yield "refresh folder thousand", run, "index", "--refresh", "--index", inputs.work / "copy"
    if server and all_on_server:
        yield "copy server large", writing.copied, large, f"{server}/picodex-benchmark-large"
        yield "glance server large", reading.each_operation, f"{server}/picodex-benchmark-large", inputs, 0.1


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True, help="It needs up to 12 GB.")
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    parser.add_argument("--server", help="Elasticsearch or OpenSearch. Its picodex-benchmark-* indexes are kept.")
    parser.add_argument("--largest", type=int, default=1_000_000, help="Records; a multiple of 100,000.")
    parser.add_argument("--all-on-server", action="store_true", help="Also copy the largest index there, and read it.")
    parser.add_argument("--docs", type=Path, default=Path(__file__).parents[2] / "docs")
    options = parser.parse_args()

    (kept := options.work / "results").mkdir(parents=True, exist_ok=True)
    results = {}
    inputs = Inputs(options.data, options.work)
    for name, function, *arguments in stages(inputs, options.server, options.largest, options.all_on_server):
        if not (file := kept / f"{name.replace(' ', '-')}.json").exists():
            print(name, flush=True)
            # A process of its own, so that no stage inherits another's caches or memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                file.write_text(json.dumps(process.submit(function, *arguments).result()))
        results[name] = json.loads(file.read_text())
    page.write(results, options.docs)


if __name__ == "__main__":
    main()
