"""Recall of the compressed triplet index against an exact one, with its size and speed.

python benchmarks/triplet_recall.py --data ../shared/data

The triplets pair the conditions, treatments and outcomes that each record of the pool names. The queries are triplets
that the index does not hold; a third of them leave the outcome unspecified, and a third the intervention as well.
"""

import argparse
import gzip
import json
import os
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

import numpy as np

from picodex.vectors import ConceptSpace, TripletIndex, neighbours
from picodex.vocabulary import Matcher, Vocabulary

QUERIES = 300
K = 100
FACET_TREES = (("C", "F03"), ("D", "E02", "E03", "E04", "F04"), ("C23", "E01", "F01", "G", "I01.800"))


def pool_triplets(vocabulary: Vocabulary, pool: Path) -> Iterator[str]:
    matcher, seen = Matcher(vocabulary), set()
    with gzip.open(pool) as lines:
        records = lines.readlines()
    random.Random(0).shuffle(records)
    for record in map(json.loads, records):
        mentions = matcher.find(f"{record['title']}\n\n{record.get('abstract') or ''}")
        named = [concept for concept, _ in Counter(m.concept for m in mentions if not m.nested).most_common()]
        facets = [
            [c for c in named if any(top.startswith(trees) for top in vocabulary.categories(c))][:2] or [""]
            for trees in FACET_TREES
        ]
        for key in map("|".join, product(*facets)):
            if key != "||" and key not in seen:
                seen.add(key)
                yield key


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    parser.add_argument("--sizes", type=int, nargs="+", default=[12_000, 60_000, 200_000])
    arguments = parser.parse_args()
    space = ConceptSpace(Vocabulary.bundled())
    pool = arguments.data / "retrieval" / "pubmed-pool" / "docs.jsonl.gz"
    keys = list(islice(pool_triplets(space.vocabulary, pool), max(arguments.sizes) + 20 * QUERIES))
    held_out, keys = keys[: 20 * QUERIES], keys[20 * QUERIES :]
    whole = random.Random(0).sample([key.split("|") for key in held_out if all(key.split("|"))], QUERIES)
    queries = space.triplet_vectors(["|".join([*ids[: 3 - n % 3], "", ""][:3]) for n, ids in enumerate(whole)])

    print(f"triplets  recall@{K}  bytes each  CPU ms a query  CPU ms to open")
    for size in arguments.sizes:
        exact = neighbours.exact_index(queries.shape[1])
        exact.add(space.triplet_vectors(keys[:size]))
        bars = exact.search(queries, K)[0][:, -1]
        with tempfile.TemporaryDirectory() as folder:
            index = TripletIndex(Path(folder), space)
            # The lists are drawn early and then filled, which is the worst case of a growing index.
            index.add(keys[: len(keys[:size]) * 2 // 5], 1)
            index.add(keys[:size], 2)
            index.save()
            started = time.process_time()
            index = TripletIndex(Path(folder), space)
            opened = time.process_time()
            found = [index.search(query[None], K)[0] for query in queries]
            each = (time.process_time() - opened) / QUERIES
            file_bytes = sum(file.stat().st_size for file in Path(folder).iterdir())
        # Many triplets tie, so a hit is right if its exact similarity reaches that of the exact index's last.
        right = [
            np.sum(space.triplet_vectors([key for key, _ in hits]) @ query >= bar - 1e-5)
            for hits, query, bar in zip(found, queries, bars, strict=True)
        ]
        print(
            f"{len(index):8,}  {np.mean(right) / K:10.3f}  {file_bytes / len(index):10.0f}"
            f"  {1000 * each:14.2f}  {1000 * (opened - started):14.1f}"
        )


if __name__ == "__main__":
    main()
