"""Ranking and screening on the dev topics: picodex whole, and with each signal left out.

A signal is left out of the reranker by fitting its weights again, on the train topics, without it.
"""

import argparse
import gzip
import json
import math
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from msgspec.structs import replace

import picodex
from picodex.api.search import View
from picodex.engine.plan import NOTHING
from picodex.query.ranking import model
from picodex.query.search import Search
from picodex.query.topics import read_topics

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
from fit_ranking import examples, fit

SETS = ("leads-pico", "clef-tar-2019", "medevidence")
Variant = Callable[[View, picodex.Question], Search]


def index_pool(retrieval: Path, index: Path) -> None:
    """Only text and year: which other fields a pool record has gives its label away."""
    source = index.with_suffix(".jsonl")
    with gzip.open(retrieval / "pubmed-pool/docs.jsonl.gz", "rt") as lines, source.open("w") as out:
        for record in map(json.loads, lines):
            print(json.dumps({key: record.get(key) for key in ("id", "title", "abstract", "year")}), file=out)
    picodex.index([source], index)


def judgements(path: Path) -> dict[str, dict[str, int]]:
    grades = defaultdict(dict)
    for topic, _, record, grade in map(str.split, path.read_text().splitlines()):
        if int(grade):
            grades[topic][record] = int(grade)
    return grades


def dcg(gains: list[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains[:10], 1))


def measure(view: View, folder: Path, variant: Variant) -> dict[str, float]:
    questions, rows = read_topics(folder / "dev.jsonl"), []
    for topic, grades in judgements(folder / "dev.qrels").items():
        search = variant(view, questions[topic])
        gains = [grades.get(match.id, 0) for match in search.ranked(1000)]
        whole = set(view.snapshot.ids(search.plan))
        recall = [sum(map(bool, gains[:depth])) / len(grades) for depth in (100, 1000)]
        ndcg = dcg(gains) / dcg(sorted(grades.values(), reverse=True))
        rows.append((ndcg, *recall, len(whole & grades.keys()) / len(grades), len(whole)))
    *means, sizes = zip(*rows, strict=True)
    names = ("nDCG@10", "R@100", "R@1000", "recall of --all")
    return {**{name: mean(values) for name, values in zip(names, means, strict=True)}, "median size": median(sizes)}


def words_only(view: View, question: picodex.Question) -> Search:
    terms = view.search(question).understanding.terms
    return view.search(replace(question, readings={term.text: "" for term in terms}))


def no_proposals(view: View, question: picodex.Question) -> Search:
    search = view.search(question)
    search.proposed = NOTHING
    return search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path, help="the pool's index; it is made if it is missing")
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    arguments = parser.parse_args()
    retrieval = arguments.data / "retrieval"
    if not arguments.index.exists():
        index_pool(retrieval, arguments.index)
    names, found = examples(str(arguments.index), retrieval)

    def without(word: str) -> dict[str, float]:
        return fit(names, found, frozenset(name for name in names if word in name))

    shipped = model.fitted_weights()
    variants: dict[str, tuple[Variant, dict[str, float]]] = {
        "picodex": (View.search, shipped),
        "without concepts": (words_only, shipped),
        "without roles": (View.search, without("role")),
        "without triplets": (no_proposals, without("triplet")),
        "without trial probability": (View.search, without("trial")),
        "with one hop": (lambda view, question: view.search(replace(question, hops=1)), shipped),
    }
    with picodex.open_index(arguments.index) as opened, opened.view() as view:
        for name in SETS:
            for label, (variant, weights) in variants.items():
                with patch.object(model, "fitted_weights", return_value=weights):
                    *figures, size = measure(view, retrieval / name, variant).values()
                print(f"| {name} | {label} |", " | ".join(f"{figure:.3f}" for figure in figures), f"| {size:,.0f} |")


if __name__ == "__main__":
    main()
