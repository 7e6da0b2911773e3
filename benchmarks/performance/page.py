"""The results as docs/performance.md."""

import os
import re
from pathlib import Path
from statistics import median, quantiles
from string import Template

from benchmarks.performance import plot
from benchmarks.performance.reading import PAGE_SEARCH, SCREENING

SIZES = {"thousand": "1,000", "pool": "the pool", "large": "the million"}
INTERFACES = ("Python", "HTTP", "CLI")
SEARCH, STRATEGY = "`search`, 20 hits", "`strategy run`"


def table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def duration(seconds):
    if seconds < 0.1:
        return f"{1000 * seconds:.2g} ms" if seconds < 0.0995 else "100 ms"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.1f} s" if seconds < 100 else f"{seconds:,.0f} s"


def p95(seconds):
    return quantiles(seconds, n=20, method="inclusive")[-1]


def rate(run):
    return run["records"] / run["seconds"]


def medians(by_interface):
    return [duration(median(by_interface[name])) if name in by_interface else "-" for name in INTERFACES]


def operations(results, engine):
    sizes = [size for size in SIZES if f"read {engine} {size}" in results]
    columns = []
    for size in sizes:
        upkeep = {name: {"CLI": [seconds]} for name, seconds in results[f"upkeep {engine} {size}"]["seconds"].items()}
        stages = (results[f"{stage} {engine} {size}"] for stage in ("read", "saved", "screening", "rulings"))
        columns.append({name: seconds for stage in stages for name, seconds in stage.items()} | upkeep)
    if not columns:
        return "Not run."
    header = ["Python / HTTP / command", *(SIZES[size].capitalize() for size in sizes)]
    return table(header, ([name, *(" / ".join(medians(column[name])) for column in columns)] for name in columns[0]))


def large_on_server(results):
    if not (read := results.get("glance server large")):
        return "Not run."
    size = f"It takes {results['copy server large']['size'] / 1e9:.1f} GB there."
    return f"{size}\n\n" + table(("", *INTERFACES), ([name, *medians(seconds)] for name, seconds in read.items()))


def targets(results):
    large, indexing, searching = results["read folder large"], results["rival indexing"], results["rival searching"]
    fall = 1 - rate(results["sample large"]) / rate(results["sample small"])
    runs = [results[stage] for stage in ("index folder pool", "grow large", "sample large")]
    memory = max(run["main"] for run in runs) + max(run["workers"] for run in runs)
    adding, *_ = results["upkeep folder large"].values()
    *exports, _ = results["exports"]
    size = results["index folder pool"]["size"] / results["rival size"]

    def within(what, seconds, limit):
        return what, f"{limit:g} s", duration(seconds), seconds <= limit

    def screening(place):
        return median(results[f"screening {place}"][SCREENING]["Python"])

    def times(what, ratio, least):
        return what, f"{least} times", f"{ratio:.1f} times", ratio >= least

    rows = [
        ("Disk for the pool, beside a bare text index", "3 times", f"{size:.1f} times", size <= 3),
        times("Indexing, beside embedding alone", indexing["ours"] / indexing["theirs"], 17),
        ("The same in full precision", "None", f"{indexing['in full precision'] / indexing['theirs']:.1f} times", True),
        times("Searching the pool, beside a BM25 and FAISS hybrid", searching["theirs"] / searching["ours"], 4),
        within("Searching the pool from a cold start, median", median(results["read folder pool"][SEARCH]["CLI"]), 0.6),
        within("Searching the million, warm, 95%", p95(large[SEARCH]["Python"]), 0.08),
        within("The same through HTTP, with facet counts", p95(large[SEARCH]["HTTP"]), 0.08),
        within("Searching the million from a cold start, slowest", max(large[SEARCH]["CLI"]), 1.5),
        ("Fall in the indexing rate, from 100,000 to a million", "20%", f"{fall:.0%}", fall < 0.2),
        (
            "Own memory while indexing: the writer's peak plus the workers'",
            "1,500 MB",
            f"{memory:,.0f} MB",
            memory <= 1500,
        ),
        within(f"Adding 1,000 to the million, which writes {adding['written'] / 1e6:.0f} MB", adding["seconds"], 15),
        within("A published strategy on the million, median", median(large[STRATEGY]["Python"]), 2),
        *(
            within(f"Exporting as {e['format']}, for each 100,000 hits", e["seconds"] * 1e5 / e["hits"], 6)
            for e in exports
        ),
        within("`duplicates review` on the million", median(large["`duplicates review`"]["CLI"]), 5),
        within("The next records to screen in the pool, median", screening("folder pool"), 0.3),
        within("The next records to screen in the million, median", screening("folder large"), 1),
        within("The page's searches with eight clients, 95%", p95(results["busy server"][PAGE_SEARCH]), 0.15),
        within("`--help`", median(results["without an index"]["`--help`"]["CLI"]), 0.3),
        within("`status` on the million", median(large["`status`"]["CLI"]), 0.3),
    ]
    if on_server := results.get("read server pool"):
        rows.append(within("`status` on a server", median(on_server["`status`"]["CLI"]), 0.3))
        checking = median(on_server["`strategy check`"]["Python"])
        rows.append(within("`strategy check` of the pool on a server, median", checking, 0.7))
        rows.append(within("The next records to screen in the pool on a server, median", screening("server pool"), 0.3))
    marked = ((what, target, got if met else f"**{got}: missed**") for what, target, got, met in rows)
    return table(("What", "Target", "Measured"), marked)


def rivals(results):
    indexing, searching = results["rival indexing"], results["rival searching"]
    return table(
        ("Job", "picodex", "Stock stack"),
        (
            (
                "6,000 full abstracts",
                f"indexed, {indexing['ours']:.0f} a second",
                f"300 of them embedded, {indexing['theirs']:.1f} a second",
            ),
            ("A question on the pool", duration(searching["ours"]), f"{duration(searching['theirs'])}, with bm25s"),
        ),
    )


def indexing_runs(results):
    names = {
        "index folder thousand": "`index`: 1,000",
        "index baseline": "`index`: a PubMed baseline file of 30,000 records, half with an abstract",
        "index folder pool": "`index`: the pool",
        "sample small": "`index`: 10,000 invented records, added to 100,000",
        "sample large": "`index`: 10,000 invented records, added to the million",
        "index server thousand": "`index`: 1,000, to a server on the same cores",
        "sync": "`sync pubmed`: two files of 1,000 full abstracts, from a local stand-in",
        "copy folder thousand": "`copy`: 1,000",
        "copy server pool": "`copy`: the pool, to that server",
        "copy server large": "`copy`: the million, to that server",
    }
    rows = (
        (name, duration(run["seconds"]), f"{rate(run):,.0f}", *memory_of(run), f"{run['size'] / 1e6:,.0f} MB")
        for stage, name in names.items()
        if (run := results.get(stage))
    )
    others = {
        "`sync pubmed`: nothing new": results["sync"]["again"],
        "`index --refresh`: 1,000": results["refresh folder thousand"],
    }
    last = ((name, duration(run["seconds"]), "", *memory_of(run), "") for name, run in others.items())
    return table(("Run", "Time", "Records a second", "Own", "Resident", "Index then"), (*rows, *last))


def memory_of(run):
    return f"{run['own']:,.0f} MB", f"{run['resident']:,.0f} MB"


def growth(steps):
    rows = [
        ("Records a second", *(f"{step['rate']:,.0f}" for step in steps)),
        ("The writer's own memory so far, MB", *(f"{step['main']:,.0f}" for step in steps)),
        ("All resident memory so far, MB", *(f"{step['resident']:,.0f}" for step in steps)),
    ]
    return table(("Up to, thousands", *(f"{step['records'] // 1000:,}" for step in steps)), rows)


def machine():
    processor = re.search(r"model name\s*: (.*)", described := Path("/proc/cpuinfo").read_text())[1]
    return f"{len(os.sched_getaffinity(0))} {processor} cores {'with' if 'bf16' in described else 'without'} bf16"


def write(results, docs):
    steps = results["grow small"]["steps"] + results["grow large"]["steps"]
    exports = ((f"{e['hits']:,}", e["format"], duration(e["seconds"]), memory_of(e)[0]) for e in results["exports"])
    busy = ((name, duration(median(each)), duration(p95(each))) for name, each in results["busy server"].items())
    page = Template(Path(__file__).with_name("page.md").read_text(encoding="utf-8")).substitute(
        machine=machine(),
        targets=targets(results),
        rivals=rivals(results),
        indexing=indexing_runs(results),
        growth=growth(steps),
        closing="{main:,.0f} MB and {resident:,.0f} MB".format(**results["grow large"]),
        folder=operations(results, "folder"),
        server=operations(results, "server"),
        large_on_server=large_on_server(results),
        indexless=table(("", *INTERFACES), ([k, *medians(v)] for k, v in results["without an index"].items())),
        exports=table(("Hits", "Format", "Time", "Own memory"), exports),
        busy=table(("Request", "Median", "95%"), busy),
        readers=results["readers"].strip(),
    )
    (docs / "performance.md").write_text(page, encoding="utf-8")

    counts = [results[f"index folder {size}"]["records"] for size in ("thousand", "pool")] + [steps[-1]["records"]]
    curves = {
        label: [median(results[f"read folder {size}"][name][interface]) for size in SIZES]
        for label, name, interface in (
            ("Search, warm", SEARCH, "Python"),
            ("Search, cold start", SEARCH, "CLI"),
            ("Strategy, warm", STRATEGY, "Python"),
            ("status", "`status`", "CLI"),
        )
    }
    curves["Adding 1,000 records"] = [results[f"upkeep folder {size}"]["adding"]["seconds"] for size in SIZES]
    plot.draw(counts, curves, steps, docs / "images/growth.png")
