"""What `--trials-only` keeps of randomised trials, and of the rest, judged from their text alone.

python benchmarks/trials_only.py --data ../shared/data
"""

import argparse
import gzip
import json
import os
from collections import Counter
from itertools import islice
from pathlib import Path

from picodex.api.models import annotate
from picodex.indexer.trials_only import may_be_trial
from picodex.records import Record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("PICODEX_DATA", "../shared/data"))
    options = parser.parse_args()
    for corpus in ("study_type", "pico_concepts", "ebm_nlp"):  # The last two hold trials alone.
        with gzip.open(options.data / f"labelled/{corpus}/dev.jsonl.gz") as lines:
            rows = list(map(json.loads, islice(lines, 600)))
        texts = [
            row["text"].partition("\n\n")[::2] if "text" in row else (row["title"], row["abstract"]) for row in rows
        ]
        records = [Record(str(number), title, abstract) for number, (title, abstract) in enumerate(texts) if abstract]
        tally = Counter(
            (bool(rows[int(record.id)].get("is_rct", True)), may_be_trial(record, annotation))
            for record, annotation in annotate(records)
        )
        for is_trial, label in ((True, "trials"), (False, "other records")):
            if total := tally[is_trial, True] + tally[is_trial, False]:
                print(f"{corpus}: kept {tally[is_trial, True]} of {total} {label} with an abstract")


if __name__ == "__main__":
    main()
