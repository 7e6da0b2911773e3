"""Duplicate detection: false merges among real records, and sensitivity and speed on altered copies.

python benchmarks/duplicates.py false-merges --list merges.txt
python benchmarks/duplicates.py altered --peer-python venv-with-bib-dedupe/bin/python
"""

import argparse
import html
import json
import os
import random
import re
import subprocess
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations, islice
from pathlib import Path

from msgspec.structs import replace

from picodex.entries import Copy
from picodex.formats import read
from picodex.formats.fields.normalise import finished
from picodex.indexer.duplicates.audit import cited
from picodex.indexer.duplicates.clustering import Cluster, Clusterer, CopyGroup
from picodex.indexer.metadata import Decisions
from picodex.records import Found, Record

POOL = "retrieval/pubmed-pool"
# Recent citations have DOIs and abstracts. Those of the 1970s mostly have neither, and many are translated.
RECENT, OLD = f"{POOL}/raw/pubmed21n1298-sample.xml.gz", f"{POOL}/raw/pubmed20n0014.xml.gz"

PEER = """
import json, os, sys
import pandas
from bib_dedupe.bib_dedupe import block, cluster, match, prep

table, options = pandas.DataFrame(json.load(sys.stdin)), {"verbosity_level": 0, "cpu": 1}
start = sum(os.times()[:4])
groups = cluster(match(block(prep(table, **options), **options), **options), verbosity_level=0)
print("\\n" + json.dumps({"groups": groups, "seconds": sum(os.times()[:4]) - start}))
"""


def records(path: Path, limit: int | None = None) -> list[Record]:
    found = (reading.record for reading in read(path) if isinstance(reading, Found))
    return list({record.id: record for record in islice(found, limit)}.values())


def anonymous(record: Record) -> Record:
    return finished(replace(record, id="", pmid="", pmcid="", accession="", url=""))


def grouped(given: Iterable[Record]) -> list[Cluster]:
    reports = {record.id: CopyGroup(record.id, [Copy(record.id, "file", record)]) for record in given}
    clusterer = Clusterer(Decisions())
    return clusterer.clusters(reports, clusterer.links(reports))


def false_merges(data: Path, listing: Path | None) -> None:
    """Every merge joins records that had different ids, so each has to be read."""
    lines = []
    for name in (f"{POOL}/docs.jsonl.gz", OLD):
        originals = defaultdict(list)
        for record in records(data / name):
            originals[anonymous(record).id].append(record)
        clusters = grouped(anonymous(same[0]) for same in originals.values())
        kinds: Counter[str] = Counter()
        for cluster in clusters:
            if len(members := [record for report in cluster.reports for record in originals[report.id]]) > 1:
                reasons = sorted({merge.reason for merge in cluster.merges}) or ["identical in every field"]
                kinds[" + ".join(reasons)] += len(members) - 1
                lines += [f"# {' + '.join(reasons)}"]
                lines += (f"{r.id}\t{r.title}\t{cited(r, ()).citation}\t{r.abstract[:80]}" for r in members)
        print(f"{name}: {sum(map(len, originals.values())):,} records, {kinds.total()} merged")
        for reason, count in kinds.most_common():
            print(f"{count:6}  {reason}")
    if listing:
        listing.write_text("\n".join(lines) + "\n", encoding="utf-8")


def ascii_only(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def with_typo(text: str, rng: random.Random) -> str:
    letters = [place for place, character in enumerate(text) if character.isalpha()] or [0]
    place = rng.choice(letters)
    return text[:place] + rng.choice(("", "e", text[place : place + 1] * 2)) + text[place + 1 :]


def initials(author: str) -> str:
    family, _, given = author.partition(", ")
    return f"{family} {''.join(f'{name[0]}.' for name in given.split())}".strip()


def full_pages(pages: str) -> str:
    first, _, last = pages.partition("-")
    return f"{first}-{first[: max(0, len(first) - len(last))]}{last}" if last else first


def translated(record: Record) -> str:
    if not record.title.startswith("["):
        return record.title
    return f"{record.title.strip('[].')}. [{record.original_title or 'French'}]"


# What databases and reference managers do to a citation, each with the share of copies that it is done to.
ALTERATIONS: list[tuple[float, Callable[[Record, random.Random], dict[str, object]]]] = [
    (0.5, lambda r, _: {"title": translated(r)}),
    (0.5, lambda r, _: {"title": r.title.rstrip(".").replace(": ", " - ")}),
    (0.3, lambda r, rng: {"title": rng.choice((r.title.upper(), r.title.title()))}),
    (0.2, lambda r, _: {"title": ascii_only(r.title), "authors": tuple(map(ascii_only, r.authors))}),
    (0.1, lambda r, _: {"title": html.escape(r.title.replace(" and ", " & "))}),
    (0.1, lambda r, _: {"title": r.title.replace("ized", "ised").replace("emia", "aemia").replace("umor", "umour")}),
    (0.05, lambda r, rng: {"title": with_typo(r.title, rng)}),
    (0.05, lambda r, _: {"title": re.split(r": | - ", r.title)[0]}),
    (0.6, lambda r, _: {"authors": tuple(map(initials, r.authors))}),
    (0.1, lambda r, _: {"authors": (*r.authors[:3], "et al.") if len(r.authors) > 3 else r.authors}),
    (0.02, lambda r, rng: {"authors": tuple(with_typo(author, rng) for author in r.authors[:1]) + r.authors[1:]}),
    (0.02, lambda *_: {"authors": ()}),
    (0.5, lambda r, _: {"journal": r.journal_abbreviation or r.journal}),
    (0.3, lambda r, _: {"journal": re.split(r" : | \(| = ", r.journal)[0].upper().replace("&", "AND")}),
    (0.6, lambda r, _: {"pages": full_pages(r.pages)}),
    (0.1, lambda *_: {"pages": ""}),
    (0.1, lambda *_: {"issue": ""}),
    (0.05, lambda r, _: {"year": r.year and r.year - 1, "volume": "", "issue": "", "pages": ""}),
    (0.3, lambda *_: {"doi": ""}),
    (0.2, lambda *_: {"abstract": ""}),
    (0.4, lambda r, _: {"abstract": r.abstract and f"{r.abstract} Copyright {r.year} The Publisher."}),
    (0.1, lambda r, _: {"abstract": r.abstract[:400]}),
]


def altered(record: Record, rng: random.Random) -> Record:
    for share, alter in ALTERATIONS:
        if rng.random() < share:
            record = replace(record, **alter(record, rng))
    # An export of another database has none of these, and they would make the match easier.
    return replace(record, sections=(), original_title="", journal_abbreviation="", issn="", registry_ids=())


def peer_groups(python: Path, library: list[Record]) -> tuple[list[list[str]], float]:
    names = {"title": "title", "journal": "journal", "volume": "volume", "number": "issue", "pages": "pages"}
    rows = [
        {"ID": r.id, "ENTRYTYPE": "article", "author": " and ".join(r.authors), "year": str(r.year or "")}
        | {column: getattr(r, field) for column, field in {**names, "abstract": "abstract", "doi": "doi"}.items()}
        for r in library
    ]
    done = subprocess.run([python, "-c", PEER], input=json.dumps(rows), stdout=subprocess.PIPE, text=True, check=True)
    answer = json.loads(done.stdout.splitlines()[-1])
    return answer["groups"], answer["seconds"]


def score(name: str, groups: list[list[str]], seconds: float, library: list[Record]) -> set[str]:
    """Sensitivity is the share of the surplus copies that are removed. Returns the papers that were not united."""
    group_of = {member: number for number, group in enumerate(groups) for member in group}
    pieces = defaultdict(set)
    for record in library:
        pieces[paper(record.id)].add(group_of.get(record.id, record.id))
    missed = sum(len(parts) - 1 for parts in pieces.values())
    false = sum(a != b for group in groups for a, b in combinations(sorted(set(map(paper, group))), 2))
    sensitivity = 1 - missed / (len(library) - len(pieces))
    rate = len(library) / seconds
    print(f"{name:11} sensitivity {sensitivity:.4f}, false merges {false}, {rate:,.0f} records a CPU second")
    return {original for original, parts in pieces.items() if len(parts) > 1}


def paper(identifier: str) -> str:
    return identifier.partition("-")[2]


def sensitivity(data: Path, old: int, seed: int, peer: Path | None, listing: Path | None) -> None:
    rng = random.Random(seed)
    library = []
    originals = [*records(data / RECENT), *records(data / OLD, old)]
    for original in (replace(record, pmid="") for record in originals):
        copies = [original, *(altered(original, rng) for _ in range(rng.choice((0, 1, 1, 2))))]
        library += (replace(copy, id=f"{rng.getrandbits(32):08x}-{original.id}") for copy in copies)
    rng.shuffle(library)
    print(f"{len(library):,} records of {len(originals):,} papers, none with its PMID")

    start = time.process_time()
    groups = [[report.id for report in cluster.reports] for cluster in grouped(library)]
    missed = score("picodex", groups, time.process_time() - start, library)
    if peer:
        score("bib-dedupe", *peer_groups(peer, library), library)
    if listing:
        shown = sorted((r for r in library if paper(r.id) in missed), key=lambda record: paper(record.id))
        lines = (f"{r.id}\t{r.title}\t{cited(r, ()).citation}\t{len(r.abstract)}\n" for r in shown)
        listing.write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=("false-merges", "altered"))
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    parser.add_argument("--list", type=Path, help="A file for the merges, or for the duplicates that were missed.")
    parser.add_argument("--old", type=int, default=800, help="How many citations of the 1970s to add.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer-python", type=Path, help="An interpreter that has bib-dedupe.")
    options = parser.parse_args()
    if options.measure == "altered":
        sensitivity(options.data, options.old, options.seed, options.peer_python, options.list)
    else:
        false_merges(options.data, options.list)


if __name__ == "__main__":
    main()
