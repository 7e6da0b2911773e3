"""Fit the ranking's weights and thresholds on the training topics, and write picodex/data/ranking.json.

python scripts/fit_ranking.py INDEX --data DATA

Run it again when the annotator, the question reader or the record encoder changes. It reads no dev or test topic.
The topics are LEADS's training topics, which are real reviews, and those of indexed_topics.py. Each set counts as
much as the other. The present weights only choose the candidates. Both models are linear, and no weight is negative.
"""

import argparse
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import ir_measures
import msgspec
import numpy as np
from indexed_topics import indexed_topics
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
    *("record vector", "record weakest core", "triplet", "triplet weakest core", "feedback"),
    *("trial", "near trial", "core concept"),
)
ORDER = (
    *(*SHARED, "every core met", "core role concept", "core bm25", "core title words"),
    *("context bm25", "context concept", "context title words"),
)
LIKELY = (*SHARED, "core words", "context words")

CANDIDATES, INDEXED_TOPICS = 200, 250
ORDER_PENALTY, LIKELY_PENALTY = 0.001, 0.001
LABEL_NOISE = 0.003  # A quarter of LEADS's labels are not included studies. This stops the hopeless ones from pulling.
# A record is likely if one in 50 like it is relevant to a review that has 20 trials in the index.
LEAST_PRECISION, TRIALS_OF_A_REVIEW = 1 / 50, 20
FARTHEST_SHARE = 0.02  # Of the relevant records that lack a term, this share may be too far to be likely.
CHANCE_SHARE = 0.05  # Of all records, this share is related to a question by its vector alone.


@dataclass
class Example:
    """One topic's candidates."""

    is_review: bool
    signals: dict[str, np.ndarray]
    relevant: np.ndarray
    lacks_a_term: np.ndarray
    may_be_likely: np.ndarray  # It lacks a term, and no rule keeps it out.
    chance_cosines: np.ndarray

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        return np.array([self.signals.get(name, np.zeros(len(self.relevant))) for name in names], float).T


def example(search: Search, relevant: Collection[str], judged: Collection[str] | None = None) -> Example:
    fusion, retrievers, feedback = search.fusion(model.fitted().order), search.retrievers, None
    for depth in (CANDIDATES // 5, CANDIDATES):
        proposed = retrievers.propose(depth // 2, feedback)
        found = fusion.fuse(search.loose_plan(proposed), proposed, depth, feedback)
        feedback = found.feedback
    rows = [row for row in np.argsort(-found.scores) if not judged or found.matches[row].id in judged][:CANDIDATES]
    ids = [found.matches[row].id for row in rows]
    signals = {name: column[rows] for name, column in found.signals.items()}
    for name in {*ORDER, *LIKELY} & search.clauses.keys():
        scoring = model.engine_scoring(search.clauses, {name: 1})
        scores = {match.id: match.score for match in search.snapshot.search(Terms(Key.ID, tuple(ids)), scoring)}
        signals[name] = signals.get(name, 0) + np.array([scores[record] for record in ids])
    exact = set(search.snapshot.ids(search.exact_plan))
    ruled_out = exact | search.ruled_out(found)
    anyone = retrievers.index.features(range(1, retrievers.index.position, retrievers.index.position // 200))
    return Example(
        judged is None,
        signals,
        np.array([record in relevant for record in ids], bool),
        np.array([record not in exact for record in ids], bool),
        np.array([record not in ruled_out for record in ids], bool),
        retrievers.asked.nearness(restore(anyone["codes"][:, 0])),
    )


def examples(index: str, retrieval: Path, *, subjects: bool = False) -> list[Example]:
    """Likely matches are chosen by a question's subject alone, so they are fitted on the `subjects`."""
    judged = ir_measures.read_trec_qrels(str(retrieval / "leads-pico/train.qrels"))
    relevant = map_reduce(judged, lambda qrel: qrel.query_id, lambda qrel: qrel.doc_id)
    with picodex.open_index(index) as opened, opened.view() as view:
        reviews = read_topics(retrieval / "leads-pico/train.jsonl")
        indexed, records = indexed_topics(retrieval / "pubmed-pool/docs.jsonl.gz", view.vocabulary, INDEXED_TOPICS)
        searches = ((view.search(question), relevant[topic]) for topic, question in reviews.items())
        return [
            *(example(search.subject() if subjects else search, own) for search, own in searches),
            *(example(view.search(question), own, records) for question, own in indexed),
        ]


def rounded(names: Sequence[str], weights: np.ndarray) -> model.Weights:
    return {name: weight for name, weight in zip(names, weights.round(3).tolist(), strict=True) if weight}


def fit_order(found: list[Example], names: Sequence[str] = ORDER) -> model.Weights:
    """The loss is the cross-entropy of each relevant record among its topic's irrelevant candidates."""
    found = [topic for topic in found if 0 < topic.relevant.mean() < 1]
    signals = np.concatenate([topic.matrix(names) for topic in found])
    relevant = np.concatenate([topic.relevant for topic in found])
    topics = np.repeat(np.arange(len(found)), [len(topic.relevant) for topic in found])
    sets = np.array([topic.is_review for topic in found], int)
    importance = relevant / (2 * np.bincount(sets)[sets] * np.bincount(topics, relevant))[topics]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(signals @ weights)
        rivals = np.bincount(topics, odds * ~relevant)[topics]
        wins = odds / (odds + rivals)
        pulls = importance * (1 - wins) * wins / (wins + LABEL_NOISE)
        gradient = signals.T @ (np.bincount(topics, pulls)[topics] * odds * ~relevant / rivals - pulls)
        total = -importance @ np.log(wins + LABEL_NOISE)
        return total + ORDER_PENALTY * weights @ weights, gradient + 2 * ORDER_PENALTY * weights

    weights = rounded(names, minimize(loss, np.zeros(len(names)), jac=True, bounds=[(0, None)] * len(names)).x)
    # The topics cannot teach these either. An excluded term counts against a record as meeting the cores does for it,
    # and the comparator's arm counts as a role does.
    weights["not excluded"] = weights.get("every core met", 0)
    weights["comparator arm"] = weights.get("core role concept", 0)
    return weights


def fit_likely(found: list[Example]) -> tuple[model.Weights, float]:
    """A logistic regression on the candidates that lack a term, and the least score of a likely match."""
    signals = np.concatenate([topic.matrix(LIKELY)[topic.may_be_likely] for topic in found])
    relevant = np.concatenate([topic.relevant[topic.may_be_likely] for topic in found])
    sets = np.repeat([int(topic.is_review) for topic in found], [topic.may_be_likely.sum() for topic in found])
    importance = 1 / (2 * np.bincount(sets, relevant))[sets]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases = parameters[:-2], parameters[-2:]  # Each set of topics has its own.
        scores = signals @ weights + biases[sets]
        errors = importance * (expit(scores) - relevant)
        total = importance @ (np.logaddexp(0, scores) - relevant * scores) + LIKELY_PENALTY * weights @ weights
        return total, np.append(signals.T @ errors + 2 * LIKELY_PENALTY * weights, np.bincount(sets, errors))

    bounds = [*[(0, None)] * len(LIKELY), (None, None), (None, None)]
    *weights, _, reviews_bias = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    trials_of_a_topic = np.mean([topic.relevant.sum() for topic in found if topic.is_review])
    least = np.log(LEAST_PRECISION * trials_of_a_topic / TRIALS_OF_A_REVIEW) - reviews_bias
    return rounded(LIKELY, np.array(weights)), round(float(least), 3)


def fit(found: list[Example], subjects: list[Example]) -> model.Model:
    reviews = [topic for topic in subjects if topic.is_review]
    lost = np.concatenate([topic.signals["nearness"][topic.relevant & topic.lacks_a_term] for topic in reviews])
    chance = np.concatenate([topic.chance_cosines for topic in found])
    cosines = (np.quantile(lost, FARTHEST_SHARE), np.quantile(chance, 1 - CHANCE_SHARE))
    return model.Model(fit_order(found), *fit_likely(subjects), *(round(float(cosine), 3) for cosine in cosines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", help="an index of the pool's ids, titles, abstracts and years")
    data = os.environ.get("PICODEX_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="the folder of public corpora")
    arguments = parser.parse_args()
    index, retrieval = arguments.index, arguments.data / "retrieval"
    fitted = fit(examples(index, retrieval), examples(index, retrieval, subjects=True))
    text = msgspec.json.format(msgspec.json.encode(fitted), indent=1).decode() + "\n"
    (Path(picodex.__file__).parent / "data" / "ranking.json").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
