"""Train the record encoder, a static embedding, on what pairs.py wrote. It needs only torch and NumPy.

python scripts/record_encoder/train.py FOLDER OUTPUT

Each task draws pairs of texts that should lie together, and the batch's other texts are the negatives. It prints how
well the training topics, which it never learns from, find their records.
"""

import argparse
import io
import lzma
import shutil
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding_bag, normalize

Bag = tuple[Tensor, Tensor]  # For each word piece of a batch of texts: its text's row, and its id.
Side = list[Bag]  # A batch of texts, or of titles and their abstracts.
Pairs = tuple[Side, Side, int]  # The queries, their answers, and how many there are.

TITLE_SHARE = 0.6
SETTINGS = {
    "dimensions": 192,
    "steps": 200,
    "batch": 1024,
    "rate": 0.01,
    "sharpness": 9.0,  # The inverse of the softmax's temperature.
    "noise": 0.7,  # The length of the random part of a first vector, which keeps like words apart.
    "masking": 0.3,  # The share of pairs whose record loses the query's words, and must be known by its others.
    "dropout": 0.2,
    "widening": 0.2,  # The share of concepts that are asked for by a broader one.
    "chatter": 0.3,  # The share of queries that get an unrelated question's outcome, as questions are wordy.
    # The weight of each task.
    "titles": 1.0,
    "phrases": 1.0,
    "headings": 1.0,
    "concepts": 0.5,
    "roles": 0.5,
    "prompts": 0.2,
    "siblings": 0.3,
    "synonyms": 0.3,
}


class Lists:
    def __init__(self, values: Tensor, lengths: Tensor) -> None:
        self.values, self.lengths, self.starts = values, lengths, lengths.cumsum(0) - lengths

    def bag(self, rows: Tensor) -> Bag:
        lengths = self.lengths[rows]
        owners = torch.repeat_interleave(lengths)
        places = torch.arange(len(owners)) + (self.starts[rows] - lengths.cumsum(0) + lengths)[owners]
        return owners, self.values[places]

    def pick(self, rows: Tensor) -> Tensor:
        """One value of each row, at random. An empty row gives any value."""
        places = self.starts[rows] + (torch.rand(len(rows)) * self.lengths[rows]).long()
        return self.values[places.clamp(max=len(self.values) - 1)]


def joined(*bags: Bag) -> Bag:
    return torch.cat([rows for rows, _ in bags]), torch.cat([pieces for _, pieces in bags])


def kept(bag: Bag, mask: Tensor) -> Bag:
    return bag[0][mask], bag[1][mask]


class Trainer:
    def __init__(self, arrays: dict[str, np.ndarray], settings: argparse.Namespace) -> None:
        self.settings = settings
        self.data = data = {
            name: torch.tensor(array.astype(np.float32 if array.dtype.kind == "f" else np.int64))
            for name, array in arrays.items()
        }
        data["terms"] = torch.arange(len(data["term lengths"]))
        self.lists = {name: Lists(data[name], data[f"{name} lengths"]) for name in data if f"{name} lengths" in data}
        self.size, width = data["initial"].shape
        # It starts as the concept encoder's vectors and some noise, each weighted by the piece's idf.
        turned = normalize(data["initial"].float()) @ torch.linalg.qr(torch.randn(settings.dimensions, width))[0].T
        rows, pieces = joined(
            *(self.lists[name].bag(torch.arange(len(data["weight"]))) for name in ("title", "abstract"))
        )
        records = torch.bincount((rows * self.size + pieces).unique() % self.size, minlength=self.size)
        self.idf = torch.log(len(data["weight"]) / (records + 5))
        noise = settings.noise * normalize(torch.randn_like(turned))
        self.table = (normalize(turned + noise) * self.idf[:, None] / 4).requires_grad_()
        self.siblings = self._siblings()

    def _siblings(self) -> tuple[Tensor, Lists]:
        """The records that share their first population and intervention with another, in groups."""
        population, intervention = (self.lists[f"{role} concepts"] for role in ("population", "intervention"))
        rows = torch.nonzero(population.lengths * intervention.lengths * self.data["weight"])[:, 0]
        keys = population.values[population.starts[rows]] * 10**6 + intervention.values[intervention.starts[rows]]
        sizes = keys.unique(return_counts=True)[1]
        return (sizes - 1).float().sqrt(), Lists(rows[keys.argsort()], sizes)

    def encode(self, sides: list[Side], counts: list[int]) -> list[Tensor]:
        """Many batches in one pass, since each pass makes a gradient as large as the table."""
        bags = [(bag, count) for side, count in zip(sides, counts, strict=True) for bag in side]
        firsts = [0, *accumulate(count for _, count in bags)]
        rows, pieces = joined(*((bag[0] + first, bag[1]) for (bag, _), first in zip(bags, firsts, strict=False)))
        keys, uses = (rows * self.size + pieces).unique(return_counts=True)
        weights = uses.float().sqrt()
        if torch.is_grad_enabled():
            weights *= torch.rand(len(keys)) > self.settings.dropout
        offsets = torch.searchsorted(keys, torch.arange(firsts[-1]) * self.size)
        sums = embedding_bag(keys % self.size, self.table, offsets, mode="sum", per_sample_weights=weights)
        parts = iter(normalize(sums, eps=1e-3).split([count for _, count in bags]))
        return [
            normalize(TITLE_SHARE * next(parts) + next(parts), eps=1e-3) if len(side) > 1 else next(parts)
            for side in sides
        ]

    def records(self, rows: Tensor, query: Bag | None = None) -> Side:
        parts = [self.lists[name].bag(rows) for name in ("title", "abstract")]
        if query is None:
            return parts
        masked = kept(query, (torch.rand(len(rows)) < self.settings.masking)[query[0]])
        hidden = torch.zeros(len(rows), self.size, dtype=torch.bool).index_put_(masked, torch.tensor(True))
        return [kept(part, ~hidden[part]) for part in parts]

    def draw(self, *names: str, share: int = 1) -> Tensor:
        """Distinct records that have all of these, trials more often than others."""
        weights = self.data["weight"] * torch.stack([self.lists[name].lengths > 0 for name in names]).all(0)
        return torch.multinomial(weights, min(self.settings.batch // share, int(weights.count_nonzero()) // 2))

    def named(self, concepts: Tensor) -> Bag:
        broader = self.lists["broader"]
        widened = (torch.rand(len(concepts)) < self.settings.widening) & (broader.lengths[concepts] > 0)
        return self.lists["term"].bag(self.lists["terms"].pick(torch.where(widened, broader.pick(concepts), concepts)))

    def asked(self, rows: Tensor, *bags: Bag) -> Pairs:
        outcomes = self.lists["topic outcome"]
        chatter = outcomes.bag(torch.randint(len(outcomes.lengths), (len(rows),)))
        chatter = kept(chatter, (torch.rand(len(rows)) < self.settings.chatter)[chatter[0]])
        return [joined(*bags, chatter)], self.records(rows, joined(*bags)), len(rows)

    def titles(self) -> Pairs:
        rows = self.draw("title", "abstract")
        return [self.lists["title"].bag(rows)], [self.lists["abstract"].bag(rows)], len(rows)

    def phrases(self) -> Pairs:
        """A few of the words that were tagged in each role."""
        rows, bags = self.draw("population", "intervention"), []
        for role, words in (("population", 5), ("intervention", 5), ("outcome", 2)):
            bag = self.lists[role].bag(rows)
            bags.append(kept(bag, torch.rand(len(bag[0])) * self.lists[role].lengths[rows][bag[0]] < words))
        return self.asked(rows, *bags)

    def headings(self) -> Pairs:
        rows = self.draw("headings")
        return self.asked(rows, *(self.named(self.lists["headings"].pick(rows)) for _ in range(3)))

    def concepts(self) -> Pairs:
        names = ("population concepts", "intervention concepts")
        rows = self.draw(*names, share=2)
        return self.asked(rows, *(self.named(self.lists[name].pick(rows)) for name in names))

    def roles(self) -> Pairs:
        """NLM's heading for a condition or a treatment, and the words that were tagged in that role."""
        role = ("population", "intervention")[np.random.randint(2)]
        rows = self.draw(role, f"{role} headings", share=2)
        heading = self.named(self.lists[f"{role} headings"].pick(rows))
        return [heading], [self.lists[role].bag(rows)], len(rows)

    def prompts(self) -> Pairs:
        rows = self.draw("prompt", share=4)
        return self.asked(rows, self.lists["prompt"].bag(rows))

    def sibling_pairs(self) -> Pairs:
        weights, groups = self.siblings
        chosen = torch.multinomial(weights, self.settings.batch // 4)
        return self.records(groups.pick(chosen)), self.records(groups.pick(chosen)), len(chosen)

    def synonyms(self) -> Pairs:
        concepts = torch.randperm(len(self.lists["terms"].lengths))[: self.settings.batch]
        own = self.lists["term"].bag(self.lists["terms"].pick(concepts))
        return [self.named(concepts)], [own], len(concepts)

    def train(self) -> None:
        settings = self.settings
        tasks = {name: getattr(self, name) for name in ("titles", "phrases", "headings", "concepts", "roles")}
        tasks |= {"prompts": self.prompts, "siblings": self.sibling_pairs, "synonyms": self.synonyms}
        optimiser = torch.optim.Adam([self.table], lr=settings.rate, fused=True)
        rates = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, settings.steps)
        for step in range(1, settings.steps + 1):
            drawn = [task() for task in tasks.values()]
            sides = [side for queries, answers, _ in drawn for side in (queries, answers)]
            vectors = self.encode(sides, [count for _, _, count in drawn for _ in range(2)])
            losses = (
                getattr(settings, name) * cross_entropy(settings.sharpness * ours @ theirs.T, torch.arange(len(ours)))
                for name, ours, theirs in zip(tasks, vectors[::2], vectors[1::2], strict=True)
            )
            optimiser.zero_grad()
            sum(losses).backward()
            optimiser.step()
            rates.step()
            if step % 100 == 0:
                print(step, self.measure(), flush=True)

    @torch.no_grad()
    def measure(self) -> str:
        """Of the topics' relevant records, by the vectors alone and with the words that they share added."""
        data, count = self.data, len(self.data["until"])
        topics, pool = torch.arange(count), torch.arange(len(data["year"]))
        parts = [self.lists[f"topic {role}"].bag(topics) for role in ("population", "intervention", "outcome")]
        sides = [*([part] for part in parts), self.records(pool)]
        population, intervention, outcome, records = self.encode(sides, [count] * 3 + [len(pool)])
        cosines = normalize(population + intervention + 0.5 * outcome) @ records.T
        asked = torch.zeros(count, self.size).index_put_(joined(*parts), torch.tensor(1.0)) * self.idf
        rows, pieces = joined(self.lists["title"].bag(pool), self.lists["abstract"].bag(pool))
        keys = (rows * self.size + pieces).unique()
        offsets = torch.searchsorted(keys, pool * self.size)
        shared = embedding_bag(keys % self.size, normalize(asked, p=1).T.contiguous(), offsets, mode="sum").T
        prior = 0.1 * data["trial"] - 9 * (data["year"] > data["until"][:, None])
        topic, record = data["relevant"].T
        figures = []
        for scores in (cosines + prior, cosines + 0.5 * shared + prior):
            ranks = (scores[topic] > scores[topic, record][:, None]).sum(1) + 1.0
            figures.append(f"MRR {(1 / ranks).mean():.3f} log rank {ranks.clamp(max=1000).log().mean():.3f}")
            figures += (f"R@{depth} {(ranks <= depth).float().mean():.3f}" for depth in (10, 100))
        return " ".join(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    for name, default in SETTINGS.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    settings = parser.parse_args()
    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_float32_matmul_precision("high")
    torch.manual_seed(0)
    np.random.seed(0)
    trainer = Trainer(
        dict(np.load(io.BytesIO(lzma.decompress((settings.folder / "pairs.npz.xz").read_bytes())))), settings
    )
    trainer.train()

    # A random turn spreads the variance evenly over the dimensions, as the codes of records assume.
    turn = torch.linalg.qr(torch.randn(settings.dimensions, settings.dimensions))[0]
    table = (trainer.table.detach() @ turn).cpu().numpy()
    scales = np.abs(table).max(1) / 127
    settings.output.mkdir(parents=True, exist_ok=True)
    shutil.copy(settings.folder / "encoder-tokenizer.json", settings.output)
    np.save(settings.output / "encoder-weights.npy", np.rint(table / scales[:, None]).astype(np.int8))
    np.save(settings.output / "encoder-scales.npy", scales)


if __name__ == "__main__":
    main()
