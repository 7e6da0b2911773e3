"""Fit the screening learner's weights on simulated reviews, and write picodex/data/screening.json.

python scripts/screening/fit.py INDEX RECORDS

INDEX is the pool indexed as text alone, and RECORDS the pool's docs.jsonl.gz, which has NLM's headings. No person's
screening decisions are read. Each review is stopped at a few points, the learner is fitted to what has been read, and
the loss is the logarithm of how much would be read in vain before each remaining relevant record.
"""

import argparse
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
import torch
from reviews import SimulatedReview, Simulator
from scipy.sparse import csr_array, hstack

import picodex
from picodex.engine.fields import Key
from picodex.engine.plan import Terms
from picodex.review.learning.features import TermCounter, inverse_frequencies, tf_idf
from picodex.review.learning.weights import (
    INTERCEPT_VARIANCE,
    MOST_RELEVANT,
    NEWTON_STEPS,
    PRIORS,
    RANKED,
    VECTORS,
    Fitted,
    Weights,
    power_law,
    prior_features,
)
from picodex.vectors.records import restore

REVIEWS, STEPS = {False: 100, True: 60}, 500  # On the whole index and on exports; of Adam.
MOST_READ, STAND_INS, SAMPLE = 400, 100, 500
RECALLS = (0.4, 0.7, 0.88)
# The headings are concepts themselves, and they trained the record encoder, so these reviews flatter both. The vectors'
# variances are about those that were fitted with an encoder which had not seen them. The concepts have half the words'.
HELD = {"words": 1.2, "concepts": 0.6, **dict.fromkeys(VECTORS, 0.3)}
OUTPUT = Path(picodex.__file__).parent / "data" / "screening.json"


@dataclass
class Episode:
    """Its rows are the stand-ins, the records read in order, and a weighted sample of the rest."""

    kernels: np.ndarray  # (row, training row, kind)
    priors: torch.Tensor
    labels: torch.Tensor
    represents: torch.Tensor  # How many records each row stands for.
    stand_ins: int
    size: int
    stops: list[int]


class Pool:
    """The records that have headings."""

    def __init__(self, view: picodex.View, ids: list[str]) -> None:
        matches = list(view.snapshot.search(Terms(Key.ID, tuple(ids)), entries=True))
        self.view, self.rows = view, {match.id: row for row, match in enumerate(matches)}
        self.terms, self.no_group = TermCounter(view.vocabulary).count(match.entry for match in matches)
        stored = view.context.vectors(view.snapshot).features([match.sequence for match in matches])
        self.vectors, self.trial_percents = restore(stored["codes"]), stored["trial_percent"]
        plain = [tf_idf(self.terms[kind], inverse_frequencies(self.terms[kind])) for kind in ("words", "concepts")]
        self.plain = hstack([plain[0], 0.6 * plain[1], csr_array(0.6 * self.vectors[:, 0])], "csr")

    def episode(self, review: SimulatedReview, random: np.random.Generator) -> Episode:
        count = len(self.rows)
        drawn_on = np.array(sorted(map(self.rows.get, review.records))) if review.records else np.arange(count)
        labels, ranks = np.zeros(count, bool), np.full(count, RANKED)
        labels[[self.rows[name] for name in review.relevant]] = True
        found = (match.id for match in self.view.search(picodex.Question(question=review.question)).ranked(RANKED))
        ranked = [self.rows[name] for name in found if name in (review.records or self.rows)]
        ranks[ranked] = np.arange(len(ranked))
        priors = prior_features(ranks, self.trial_percents, self.no_group)

        likeness = self.plain @ self.plain[labels].mean(axis=0)
        nearest = drawn_on[np.argsort(-(likeness / likeness.max() + 0.3 * priors[:, 0])[drawn_on])]
        read = self._read(np.union1d(nearest[:2500], np.flatnonzero(labels)), labels, priors)
        found_so_far = np.cumsum(labels[read])
        stops = {
            3,
            min(10, len(read)),
            *(min(len(read), np.searchsorted(found_so_far, share * labels.sum()) + 1) for share in RECALLS),
        }
        stops = sorted(stop for stop in stops if found_so_far[stop - 1] < labels.sum()) or [1]
        read = read[: stops[-1]]

        # The irrelevant records that are nearest the relevant ones are the likeliest to be sampled.
        rest = nearest[~labels[nearest] & ~np.isin(nearest, read)]
        probabilities = np.minimum(
            1, np.full(len(rest), 330 / len(rest)) if review.records else 55 / np.arange(1, len(rest) + 1)
        )
        sampled = random.random(len(rest)) < probabilities
        unread = np.setdiff1d(drawn_on, read if review.records else [*read, *ranked, *rest[sampled]])
        stand_ins = random.permutation(unread)[:STAND_INS]
        rows = np.concatenate([stand_ins, read, np.setdiff1d(np.flatnonzero(labels), read), rest[sampled]])
        represents = np.concatenate([np.ones(len(rows) - sampled.sum()), 1 / probabilities[sampled]], dtype=np.float32)

        sample, trained = random.permutation(drawn_on)[:SAMPLE], len(stand_ins) + len(read)
        weighted = (tf_idf(counts[rows], inverse_frequencies(counts[sample])) for counts in self.terms.values())
        kernels = [(features @ features[:trained].T).toarray() for features in weighted]
        kernels += [vectors @ vectors[:trained].T for vectors in self.vectors[rows].transpose(1, 0, 2)]
        tensors = map(torch.tensor, (priors[rows], labels[rows], represents))
        return Episode(np.stack(kernels, 2, dtype=np.float16), *tensors, len(stand_ins), len(drawn_on), stops)

    def _read(self, rows: np.ndarray, labels: np.ndarray, priors: np.ndarray) -> np.ndarray:
        """A plausible order of reading, by Rocchio's feedback, which does not depend on the weights."""
        features, labels, read = self.plain[rows], labels[rows], []
        while labels[read].sum() < min(0.9 * labels.sum(), labels.sum() - 1) and len(read) < MOST_READ:
            said = labels[read]
            votes = np.where(said, 2 / (said.sum() + 2), -1.6 / ((~said).sum() + 4)).astype(np.float32)
            scores = priors[rows] @ [0.7, 0.1, 0] + features @ (features[read].T @ votes)
            scores[read] = -np.inf
            read += list(np.argsort(-scores)[: max(5, len(read) // 6)])
        return rows[read]


class Parameters(torch.nn.Module):
    def __init__(self, kinds: list[str], size: float) -> None:
        super().__init__()
        self.kinds = [*kinds, *VECTORS, *PRIORS]
        self.log_variances = torch.nn.Parameter(torch.tensor([HELD.get(kind, 0.4) for kind in self.kinds]).log())
        self.log_variances.register_hook(lambda gradient: gradient * torch.tensor([k not in HELD for k in self.kinds]))
        self.priors = torch.nn.Parameter(torch.tensor([0.3, -0.3]))
        # For each power law of Weights: the log of its value at a typical size, and its power.
        self.typical = torch.tensor([15.0, 60.0, size, 5.0])
        self.classes = torch.nn.Parameter(torch.tensor([[1.5, 0.0], [-0.5, -0.5], [-2.0, 0.0], [0.0, -1.5]]))

    def class_parameters(self) -> list[tuple[torch.Tensor, torch.Tensor]]:
        powers = self.classes[:, 1] / 3  # So that a step changes the weights as much as a step of the others does.
        return list(zip(self.classes[:, 0].exp() / self.typical**powers, powers, strict=True))

    def in_vain(self, episode: Episode, kernels: torch.Tensor, stop: int) -> torch.Tensor:
        """For each relevant record that is left, a smooth count of the irrelevant ones that would come before it."""
        first, trained, variances = episode.stand_ins, episode.stand_ins + stop, self.log_variances.exp()
        kernel = kernels[:, :trained] @ variances[: -len(PRIORS)] + INTERCEPT_VARIANCE
        kernel = kernel + episode.priors * variances[-len(PRIORS) :] @ episode.priors[:trained].T
        labels = torch.cat([torch.zeros(first, dtype=torch.bool), episode.labels[first:trained]])
        found = min(int(labels.sum()), MOST_RELEVANT)
        sizes = found, stop - int(labels.sum()), episode.size - stop, found
        relevant, irrelevant, unread, search = map(power_law, self.class_parameters(), sizes)
        weights = torch.cat(
            [(unread * sizes[2] / first).expand(first), torch.where(labels[first:], relevant, irrelevant)]
        )

        def newton_step(scores: torch.Tensor) -> torch.Tensor:
            curvature = (scores.sigmoid() * (1 - scores.sigmoid())).clamp(min=1e-4)
            roots, targets = (weights * curvature).sqrt(), scores + (labels.float() - scores.sigmoid()) / curvature
            factor = torch.linalg.cholesky(roots[:, None] * kernel[:trained] * roots + torch.eye(trained))
            return roots * torch.cholesky_solve((roots * targets)[:, None], factor)[:, 0]

        scores = torch.zeros(trained)
        with torch.no_grad():  # Near the optimum, the last step alone carries the gradient.
            for _ in range(NEWTON_STEPS - 1):
                scores = kernel[:trained] @ newton_step(scores)
        scores = kernel[trained:] @ newton_step(scores) + episode.priors[trained:] @ torch.cat(
            [search[None], self.priors]
        )
        left = episode.labels[trained:]
        before = ((scores[~left] - scores[left][:, None]) / (0.15 * scores.std())).sigmoid()
        return 10 + 0.3 * sizes[1] + (before @ episode.represents[trained:][~left]).clamp(max=1500)

    def weights(self) -> Weights:
        def rounded(values: torch.Tensor) -> list[float]:
            return [float(f"{value:.3g}") for value in values.tolist()]

        return Weights(
            dict(zip(self.kinds, rounded(self.log_variances.exp()), strict=True)),
            dict(zip(PRIORS[1:], rounded(self.priors), strict=True)),
            *(tuple(rounded(torch.stack(pair))) for pair in self.class_parameters()),
        )


def fit(episodes: list[Episode], kinds: list[str], random: np.random.Generator) -> Weights:
    parameters = Parameters(kinds, episodes[0].size)
    optimiser = torch.optim.Adam(parameters.parameters(), 0.08)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, STEPS)
    for episode in random.choice(episodes, STEPS):
        kernels = torch.from_numpy(episode.kernels).float()
        optimiser.zero_grad()
        for stop in random.choice(episode.stops, 2):
            in_vain = parameters.in_vain(episode, kernels, stop)
            (in_vain.log().mean() + in_vain.mean().log()).backward()  # The second term stresses the hardest records.
        torch.nn.utils.clip_grad_norm_(parameters.parameters(), 1)
        optimiser.step()
        schedule.step()
        parameters.priors.data[0].clamp_(min=0)  # The headings tell trials only roughly, and no review shuns them.
    return parameters.weights()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index")
    parser.add_argument("records", type=Path)
    given, random = parser.parse_args(), np.random.default_rng(0)
    with picodex.open_index(given.index) as index, index.view() as view:
        simulator = Simulator(given.records, view.vocabulary)
        pool = Pool(view, list(simulator.headings))
        fitted = []
        for closed in (True, False):
            episodes = []
            for review in islice(simulator.reviews(closed=closed), REVIEWS[closed]):
                with suppress(picodex.UsageError):  # A heading such as "Therapeutics" is no question.
                    episodes.append(pool.episode(review, random))
            fitted.append(fit(episodes, list(pool.terms), random))
    OUTPUT.write_bytes(msgspec.json.format(msgspec.json.encode(Fitted(*fitted))) + b"\n")


if __name__ == "__main__":
    main()
