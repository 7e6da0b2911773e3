"""Published strategies on an index of the pool, and drafted strategies beside the reviews' own.

python benchmarks/strategies.py run --index POOL         refusals, and whether translations keep their sets
python -m benchmarks.strategies translate                every target: dropped terms, and CPU time
python benchmarks/strategies.py suggest --index POOL     recall and records to screen
"""

import argparse
import json
import os
import re
import statistics
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from picodex.api.search import open_index
from picodex.api.strategies import read_strategy, run_strategy, suggest_strategy, translate_strategy
from picodex.errors import UsageError
from picodex.query.question import Question
from picodex.strategy.tree import Syntax, TargetSyntax

DATE_LIMIT = re.compile(r"^\s*limit (\d+) to (?:ed|yr) ?=.*$", re.IGNORECASE | re.MULTILINE)


def published(index, data, translations):
    tally = Counter()
    for path in sorted(data.glob("strategies/*-*.txt")):
        text = path.read_text("utf-8")
        try:
            result = run_strategy(index, text)
        except UsageError as error:
            tally["refused"] += 1
            print(f"{path.stem}: {error}")
            continue
        tally["ran"] += 1
        for target in set(Syntax) - {result.syntax} if translations else ():
            translation = translate_strategy(text, target)
            again = run_strategy(index, translation.text, target)
            tally["translations"] += 1
            if not translation.changes:
                tally["report no change"] += 1
                tally["of which find the same set"] += again.ids == result.ids
    for name, count in tally.items():
        print(f"{count} {name}")


def translated(data):
    from tests.strategy.terms import dropped_terms

    readable = []
    for path in sorted(data.glob("strategies/*-*.txt")):
        with suppress(UsageError):
            readable.append((path.stem, text := path.read_text("utf-8"), read_strategy(text)))
    for target in TargetSyntax:
        times, dropped = [], 0
        for name, text, strategy in readable:
            began = time.process_time()
            translation = translate_strategy(text, target)
            times.append(1000 * (time.process_time() - began))
            for line, node in dropped_terms(strategy, translation):
                dropped += 1
                print(f"  {name}, line {line}: {node}")
        print(f"{target}: {len(times)} translated, {dropped} terms dropped, median {statistics.median(times):.1f} ms")


def own_result(index, path):
    """The review's own strategy without its date limits, and with a space that typesetting lost put back."""
    try:
        return set(run_strategy(index, DATE_LIMIT.sub(r"\1", path.read_text("utf-8")).replace("*or ", "* or ")).ids)
    except (FileNotFoundError, UsageError):
        return None


def drafted(index, data, topics, most, syntax, **options):
    relevant, included = defaultdict(set), defaultdict(set)
    for row in (data / "retrieval" / f"{topics}.qrels").read_text().splitlines():
        topic, _, record, grade = row.split()
        for least, sets in ((1, relevant), (2, included)):
            if int(grade) >= least:
                sets[topic].add(record)
    results = {"draft": {}, "own": {}}
    print(f"{'topic':10} {'relevant':>8} {'draft':>6} {'recall':>6} {'own':>6} {'recall':>6}")
    for row in (data / "retrieval" / f"{topics}.jsonl").read_text("utf-8").splitlines()[:most]:
        asked = json.loads(row)
        topic = asked.pop("id")
        asked.pop("until", None)
        try:
            draft = suggest_strategy(index, Question(**asked), syntax, **options)
            results["draft"][topic] = set(run_strategy(index, draft.text, syntax).ids)
        except UsageError:
            results["draft"][topic] = set()
        if (own := own_result(index, data / "strategies" / f"clef-{topic}.txt")) is not None:
            results["own"][topic] = own
        cells = (f"{len(r[topic]):6} {share(r[topic], relevant[topic]):6.2f}" for r in results.values() if topic in r)
        print(f"{topic:10} {len(relevant[topic]):8} {' '.join(cells)}")
    paired = {topic: results["draft"][topic] for topic in results["own"]}
    for name, found in (("draft", results["draft"]), ("draft, paired", paired), ("own", results["own"])):
        if found:
            sizes = list(map(len, found.values()))
            recalls = [mean_recall(found, wanted) for wanted in (relevant, included)]
            print(
                f"{name}: {len(found)} topics, recall {recalls[0]:.3f} (of included studies {recalls[1]:.3f}), "
                f"to screen: mean {statistics.mean(sizes):.0f}, median {statistics.median(sizes):.0f}"
            )


def share(found, wanted):
    return len(found & wanted) / len(wanted)


def mean_recall(found, wanted):
    return statistics.mean(
        [share(ids, wanted[topic]) for topic, ids in found.items() if wanted[topic]] or [float("nan")]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["run", "translate", "suggest"])
    parser.add_argument("--index", default="picodex-index")
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    parser.add_argument("--translations", action="store_true", help="also translate each strategy and run that")
    parser.add_argument("--topics", default="clef-tar-2019/dev")
    parser.add_argument("--most", type=int, help="only the first topics")
    parser.add_argument("--syntax", default="ovid")
    parser.add_argument("--trial-filter")
    parser.add_argument("--widen-to", type=int)
    options = parser.parse_args()
    if options.what == "translate":
        translated(options.data)
        return
    with open_index(options.index) as index:
        if options.what == "run":
            published(index, options.data, options.translations)
        else:
            drafted(
                index,
                options.data,
                options.topics,
                options.most,
                options.syntax,
                trial_filter=options.trial_filter,
                widen_to=options.widen_to,
            )


if __name__ == "__main__":
    main()
