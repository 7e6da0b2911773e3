"""Fit the reranker's weights on the train topics, and write picodex/data/ranking.json.

The model is linear. Each fitted weight may only help, and the loss is the
cross-entropy of a topic's relevant records within its window. This script reads no dev or test topic.
"""

import argparse
import json
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

import picodex
from picodex.api.search import open_index
from picodex.query.ranking.model import WINDOW
from picodex.query.topics import read_topics

PENALTY = 0.004
# Added to the fitted weights, for what the train topics cannot teach; the sizes were chosen on the dev topics. Few
# train topics exclude anything. Most have one relevant record in the pool, which its intervention alone picks out, so
# they would let a trial in the wrong disease rank first.
PRIORS = {"excluded": -1.5, "population core graph": 1.5, "both cores met": 1.0, "both cores role": 0.3}

Example = tuple[np.ndarray, np.ndarray]  # A window's signals, and which of its records are relevant.


def examples(index: str, retrieval: Path) -> tuple[list[str], list[Example]]:
    names, found, relevant = [], [], defaultdict(set)
    for topic, _, record, _ in map(str.split, (retrieval / "leads-pico/train.qrels").read_text().splitlines()):
        relevant[topic].add(record)
    with open_index(index) as opened, opened.view() as view:
        for topic, question in read_topics(retrieval / "leads-pico/train.jsonl").items():
            search = view.search(question)
            window = list(search.matches(WINDOW))
            labels = np.array([match.id in relevant[topic] for match in window])
            if labels.any():
                signals = search.signals(window)
                names = list(signals)
                found.append((np.array(list(signals.values()), float).T, labels))
    return names, found


def fit(names: list[str], found: list[Example], left_out: frozenset[str] = frozenset()) -> dict[str, float]:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = PENALTY * weights @ weights, 2 * PENALTY * weights
        for signals, labels in found:
            scores = signals @ weights
            scores -= logsumexp(scores)
            total -= scores[labels].mean() / len(found)
            gradient += (np.exp(scores) @ signals - signals[labels].mean(0)) / len(found)
        return total, gradient

    bounds = [(0, 0) if name in left_out or name == "excluded" else (0, None) for name in names]
    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6})
    weights = zip(names, fitted.x.tolist(), strict=True)
    return {name: round(weight + PRIORS.get(name, 0), 3) for name, weight in weights if name not in left_out}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", help="an index of the pool's ids, titles, abstracts and years")
    data = os.environ.get("PICODEX_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="the folder of public corpora")
    arguments = parser.parse_args()
    weights = fit(*examples(arguments.index, arguments.data / "retrieval"))
    text = json.dumps({"format": 1, "weights": weights}, indent=1) + "\n"
    (Path(picodex.__file__).parent / "data" / "ranking.json").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
