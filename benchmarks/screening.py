"""Time screening on an index, after many decisions.

python benchmarks/screening.py INDEX [--decisions 2000]

INDEX is a folder or a server's address, and is not changed. The reviews are made in a temporary folder. In each, the
search's best records are decided first: one in three of the first 450 is included, and the rest are excluded.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import picodex

QUESTIONS = (
    "Beta blockers for hypertension",
    "Antidepressants for depression in older people",
    "Exercise therapy for chronic low back pain",
)
ROUNDS = 10


def time_review(saved: picodex.SavedSearches, location: str, name: str, decisions: int, seconds: dict) -> None:
    def timed(label, call):
        start = perf_counter()
        result = call()
        seconds[label].append(perf_counter() - start)
        return result

    with picodex.open_index(location) as index:
        with saved.screening(name, index) as review:
            ids = [hit.id for hit in review.next(decisions)]
            review.decide(included := ids[:450:3], "include")
            review.decide([other for other in ids if other not in included], "exclude")
        with saved.screening(name, index) as review:
            hits = timed("The first `next`, which reads the decided records", review.next)
            for number in range(ROUNDS):
                timed("`decide`", partial(review.decide, hits[0].id, "exclude" if number % 3 else "include"))
                hits = timed("`next` after a decision", review.next)
                timed("`status`", review.status)
    command = [Path(sys.executable).with_name("picodex"), "screen", "next", name, "--index", location]
    run = partial(subprocess.run, [*command, "--folder", saved.folder], check=True, capture_output=True)
    timed("`picodex screen next`, from start to exit", run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index")
    parser.add_argument("--decisions", type=int, default=2000)
    given, seconds = parser.parse_args(), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        saved = picodex.SavedSearches(folder)
        for question in QUESTIONS:
            saved.add(question, picodex.Question(question=question))
            time_review(saved, given.index, question, given.decisions, seconds)
    print("| Call | Median, s | Slowest, s |\n| --- | --- | --- |")
    for label, taken in seconds.items():
        print(f"| {label} | {median(taken):.3f} | {max(taken):.3f} |")


if __name__ == "__main__":
    main()
