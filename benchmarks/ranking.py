"""Ranking and whole results on the dev topics: picodex whole, and with each kind of signal left out.

python benchmarks/ranking.py INDEX [--ablations]

A signal is left out by fitting the weights again without it. Its retriever is switched off too.
"""

import argparse
import gzip
import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean, mean
from unittest.mock import patch

import ir_measures
from ir_measures import R, nDCG
from more_itertools import map_reduce
from msgspec.structs import replace

import picodex
from picodex.api.search import View
from picodex.query.ranking import model
from picodex.query.retrieval.retrievers import Retrievers
from picodex.query.topics import read_topics

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
from fit_ranking import ORDER, examples, fit_order

SETS = ("leads-pico", "clef-tar-2019", "medevidence")
MEASURES = (nDCG @ 10, R @ 100, R @ 1000)
# The words in the names of the signals to leave out, and the retrievers that go with them.
ABLATIONS = {
    "without triplets": (("triplet",), ("by_triplet",)),
    "without feedback": (("feedback",), ("by_feedback",)),
    "without any vector": (("record", "triplet", "feedback", "near"), ("by_record", "by_triplet", "by_feedback")),
    "without the trial probability": (("trial",), ()),
}


def index_pool(retrieval: Path, index: Path) -> None:
    """Only text and year: which other fields a pool record has gives its label away."""
    source = index.with_suffix(".jsonl")
    with gzip.open(retrieval / "pubmed-pool/docs.jsonl.gz", "rt") as lines, source.open("w") as out:
        for record in map(json.loads, lines):
            print(json.dumps({key: record.get(key) for key in ("id", "title", "abstract", "year")}), file=out)
    picodex.index([source], index)


def judged(folder: Path) -> list[ir_measures.Qrel]:
    return [qrel for qrel in ir_measures.read_trec_qrels(str(folder / "dev.qrels")) if qrel.relevance]


def ranking(view: View, folder: Path) -> str:
    run = {
        topic: {match.id: -float(rank) for rank, match in enumerate(view.search(question).ranked(1000))}
        for topic, question in read_topics(folder / "dev.jsonl").items()
    }
    figures = ir_measures.calc_aggregate(MEASURES, judged(folder), run)
    return " | ".join(f"{figures[measure]:.3f}" for measure in MEASURES)


def whole_results(view: View, folder: Path, *, likely: bool) -> str:
    questions, recalls, sizes = read_topics(folder / "dev.jsonl"), [], []
    for topic, relevant in map_reduce(judged(folder), lambda qrel: qrel.query_id, lambda qrel: qrel.doc_id).items():
        found = set(view.snapshot.ids(view.search(replace(questions[topic], likely=likely)).plan))
        recalls.append(len(found.intersection(relevant)) / len(relevant))
        sizes.append(len(found) + 1)
    return f"{mean(recalls):.2f} in {geometric_mean(sizes):.0f} records"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", type=Path, help="the pool's index; it is made if it is missing")
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    parser.add_argument("--ablations", action="store_true")
    arguments = parser.parse_args()
    retrieval = arguments.data / "retrieval"
    if not arguments.index.exists():
        index_pool(retrieval, arguments.index)

    with picodex.open_index(arguments.index) as opened, opened.view() as view:

        def report(label: str, measure, **options: bool) -> None:
            print(
                f"| {label} |", " | ".join(measure(view, retrieval / name, **options) for name in SETS), "|", flush=True
            )

        report("`--all`", whole_results, likely=True)
        report("`--all --no-likely`", whole_results, likely=False)
        report("**picodex**", ranking)
        found = examples(str(arguments.index), retrieval) if arguments.ablations else []
        for label, (words, retrievers) in ABLATIONS.items() if found else ():
            order = fit_order(found, [name for name in ORDER if not any(word in name for word in words)])
            with ExitStack() as patches:
                patches.enter_context(patch.object(model, "fitted", return_value=replace(model.fitted(), order=order)))
                for retriever in retrievers:
                    patches.enter_context(patch.object(Retrievers, retriever, lambda *_: []))
                report(f"picodex {label}", ranking)


if __name__ == "__main__":
    main()
