"""Fit the ranking's weights and thresholds on the training topics, and write picodex/data/ranking.json.

python scripts/fit_ranking.py INDEX --data DATA

Run it again when the annotator, the question reader or the record encoder changes. It reads no dev or test topic.
The present weights only choose the candidates. Both models are linear, and no weight may be negative.
"""

import argparse
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import ir_measures
import msgspec
import numpy as np
from more_itertools import map_reduce
from scipy.optimize import minimize
from scipy.special import expit

import picodex
from picodex.engine.fields import Key
from picodex.engine.plan import Terms
from picodex.query.ranking import model
from picodex.query.search import Search
from picodex.query.topics import read_topics
from picodex.vectors.records import restore

SHARED = (
    *("record vector", "triplet", "triplet weakest core", "feedback", "trial probability"),
    *("core met", "core concept"),
)
ORDER = (*SHARED, "record weakest core", "trial", "core role concept", "core bm25", "context bm25", "context concept")
LIKELY = (*SHARED, "core words", "context words")

CANDIDATES = 300
ORDER_PENALTY, LIKELY_PENALTY = 0.001, 0.3
LABEL_NOISE = 0.003  # A quarter of the labels are not included studies. This stops the hopeless ones from pulling.
# Most training topics have one relevant record, so feedback has nothing to find there. This is Rocchio's usual ratio
# (Manning, Raghavan and Schütze, Introduction to Information Retrieval, section 9.1.1).
FEEDBACK_RATIO = 0.75
# A record is likely if one in 50 like it is relevant to a review that has 20 trials in the index.
LEAST_PRECISION, TRIALS_OF_A_REVIEW = 1 / 50, 20
FARTHEST_SHARE = 0.1  # Of the relevant records that lack a term, this share may be too far to be likely.
CHANCE_SHARE = 0.05  # Of all records, this share is related to a question by its vector alone.


@dataclass
class Example:
    """One topic's candidates."""

    signals: dict[str, np.ndarray]
    relevant: np.ndarray
    may_be_likely: np.ndarray
    chance_cosines: np.ndarray

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        return np.array([self.signals.get(name, np.zeros(len(self.relevant))) for name in names], float).T


def example(search: Search, relevant: Collection[str], random: np.random.Generator) -> Example:
    fusion, retrievers, feedback = search.fusion(model.fitted().order), search.retrievers, None
    for depth in (CANDIDATES // 5, CANDIDATES):
        proposed = retrievers.propose(depth // 2, feedback)
        found = fusion.fuse(search.loose_plan(proposed), proposed, depth, feedback)
        feedback = found.feedback
    rows = np.argsort(-found.scores)[:CANDIDATES]
    ids = [found.matches[row].id for row in rows]
    signals = {name: column[rows] for name, column in found.signals.items()}
    for name in {*ORDER, *LIKELY} & search.clauses.keys():
        scoring = model.engine_scoring(search.clauses, {name: 1})
        scores = {match.id: match.score for match in search.snapshot.search(Terms(Key.ID, tuple(ids)), scoring)}
        signals[name] = np.array([scores[record] for record in ids])
    ruled_out = {*search.snapshot.ids(search.exact_plan), *search.of_other_drugs(found)}
    anyone = retrievers.index.features(random.integers(1, retrievers.index.position, 100).tolist())
    return Example(
        signals,
        np.array([record in relevant for record in ids], bool),
        np.array([record not in ruled_out for record in ids], bool),
        restore(anyone["codes"][:, 0]) @ retrievers.asked.cores,
    )


def examples(index: str, retrieval: Path) -> list[Example]:
    judged = ir_measures.read_trec_qrels(str(retrieval / "leads-pico/train.qrels"))
    relevant = map_reduce(judged, lambda qrel: qrel.query_id, lambda qrel: qrel.doc_id)
    questions, random = read_topics(retrieval / "leads-pico/train.jsonl"), np.random.default_rng(0)
    with picodex.open_index(index) as opened, opened.view() as view:
        return [example(view.search(question), relevant[topic], random) for topic, question in questions.items()]


def rounded(names: Sequence[str], weights: np.ndarray) -> model.Weights:
    return {name: weight for name, weight in zip(names, weights.round(3).tolist(), strict=True) if weight}


def fit_order(found: list[Example], names: Sequence[str] = ORDER) -> model.Weights:
    """The loss is the cross-entropy of a topic's relevant records among its candidates."""
    found = [topic for topic in found if topic.relevant.any()]
    signals = np.concatenate([topic.matrix(names) for topic in found])
    relevant = np.concatenate([topic.relevant for topic in found])
    topics = np.repeat(np.arange(len(found)), [len(topic.relevant) for topic in found])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(signals @ weights)
        shares = odds / np.bincount(topics, odds)[topics]
        trusted = relevant * shares / (shares + LABEL_NOISE)
        gradient = signals.T @ (shares * np.bincount(topics, trusted)[topics] - trusted) / relevant.sum()
        total = -np.log(shares[relevant] + LABEL_NOISE).mean()
        return total + ORDER_PENALTY * weights @ weights, gradient + 2 * ORDER_PENALTY * weights

    weights = rounded(names, minimize(loss, np.zeros(len(names)), jac=True, bounds=[(0, None)] * len(names)).x)
    # The topics cannot teach these either. An excluded term counts against a record as a met group counts for it,
    # and the comparator's arm counts as a role does.
    weights["not excluded"] = weights.get("core met", 0)
    weights["comparator arm"] = weights.get("core role concept", 0)
    if "feedback" in names:
        weights["feedback"] = round(FEEDBACK_RATIO * weights.get("record vector", 0), 3)
    return weights


def fit_likely(found: list[Example]) -> tuple[model.Weights, float]:
    """A logistic regression on the candidates that lack a term, and the least score of a likely match."""
    signals = np.concatenate([topic.matrix(LIKELY)[topic.may_be_likely] for topic in found])
    relevant = np.concatenate([topic.relevant[topic.may_be_likely] for topic in found])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = parameters[:-1], parameters[-1]
        scores = signals @ weights + bias
        errors = expit(scores) - relevant
        total = (np.logaddexp(0, scores) - relevant * scores).sum() + LIKELY_PENALTY * weights @ weights
        return total, np.append(signals.T @ errors + 2 * LIKELY_PENALTY * weights, errors.sum())

    bounds = [*[(0, None)] * len(LIKELY), (None, None)]
    *weights, bias = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    trials_of_a_topic = np.mean([topic.relevant.sum() for topic in found])
    least = np.log(LEAST_PRECISION * trials_of_a_topic / TRIALS_OF_A_REVIEW) - bias
    return rounded(LIKELY, np.array(weights)), round(float(least), 3)


def fit(found: list[Example]) -> model.Model:
    lost = np.concatenate([topic.signals["record cores"][topic.relevant & topic.may_be_likely] for topic in found])
    chance = np.concatenate([topic.chance_cosines for topic in found])
    cosines = (np.quantile(lost, FARTHEST_SHARE), np.quantile(chance, 1 - CHANCE_SHARE))
    return model.Model(fit_order(found), *fit_likely(found), *(round(float(cosine), 3) for cosine in cosines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", help="an index of the pool's ids, titles, abstracts and years")
    data = os.environ.get("PICODEX_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="the folder of public corpora")
    arguments = parser.parse_args()
    fitted = fit(examples(arguments.index, arguments.data / "retrieval"))
    text = msgspec.json.format(msgspec.json.encode(fitted), indent=1).decode() + "\n"
    (Path(picodex.__file__).parent / "data" / "ranking.json").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
