"""Train the tagger that divides a question into its parts.

python scripts/train_question_tagger.py DATA picodex/data/questions/tagger.npz

DATA is the folder of corpora that `picodex train` reads. With --hold-back, an eighth of the marked lines is left out
of training, and the share of them that is read rightly is printed.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from more_itertools import chunked
from question_examples import FILES, Example, Fillers, marked_lines, real_examples, role_shares, trials, variant
from torch import Tensor, nn

from picodex.errors import UsageError
from picodex.query.parse.interpreter import Interpreter
from picodex.query.parse.linker import Linker
from picodex.query.parse.tagger import LAYERS, SUFFIXES, Featuriser, Label, Tagger, Tokens
from picodex.query.question import Question, Slot
from picodex.query.terms import Term, Use
from picodex.text import STOP_WORDS, stem, words
from picodex.vocabulary import Vocabulary

WIDTH, STATE = 96, 80
BATCH, LEARNING_RATE, DROPOUT = 64, 4e-3, 0.25
# Hiding a word's own vector teaches the network to read words that it has never seen.
WORD_DROPOUT = 0.2
LEAST_COUNT = 12
REAL_WEIGHT = 0.5


@dataclass(frozen=True)
class Instance:
    tokens: Tokens
    allowed: np.ndarray  # (token, label)
    weight: float


class Network(nn.Module):
    """`picodex.query.parse.tagger.Tagger` computes the same with NumPy."""

    def __init__(self, known_words: int, features: int, roles: Tensor) -> None:
        super().__init__()
        self.features = nn.Linear(features + roles.shape[1], WIDTH)
        self.role = nn.Embedding.from_pretrained(roles)
        self.word, self.suffix = nn.Embedding(known_words + 1, WIDTH), nn.Embedding(SUFFIXES, WIDTH)
        for table in (self.word, self.suffix):
            nn.init.normal_(table.weight, std=0.05)
        self.lstm = nn.LSTM(WIDTH, STATE, LAYERS, batch_first=True, bidirectional=True, dropout=DROPOUT)
        self.output = nn.Linear(2 * STATE, len(Label))

    def forward(self, features: Tensor, rows: Tensor, role_rows: Tensor, suffixes: Tensor) -> Tensor:
        inputs = (
            self.features(torch.cat([features, self.role(role_rows)], -1)) + self.word(rows) + self.suffix(suffixes)
        )
        return self.output(self.lstm(nn.functional.dropout(inputs, DROPOUT, self.training))[0])


def instance(example: Example, featuriser: Featuriser, linker: Linker) -> Instance:
    tokens = featuriser.tokens(example.text, linker.named(example.text), example.given, {})
    starts = [start for start, _ in tokens.places]
    allowed = np.full((len(starts), len(Label)), not example.exact)
    allowed[:, Label.FRAME] = True
    for span in example.spans:
        first, end = np.searchsorted(starts, (span.start, span.end))
        allowed[first:end] = [label in span.labels for label in Label]
    small = Tokens([], tokens.keys, tokens.suffixes, tokens.features.astype(np.float16))
    return Instance(small, allowed, 1 if example.exact else REAL_WEIGHT)


def batches(instances: list[Instance], rng: random.Random) -> list[list[Instance]]:
    """A batch has one length, so nothing is padded."""
    by_length: dict[int, list[Instance]] = {}
    for one in rng.sample(instances, len(instances)):
        by_length.setdefault(len(one.allowed), []).append(one)
    made = [batch for alike in by_length.values() for batch in chunked(alike, BATCH)]
    return rng.sample(made, len(made))


def hidden(rows: Tensor) -> Tensor:
    return rows * (torch.rand(rows.shape) > WORD_DROPOUT)


def loss(network: Network, batch: list[Instance], row_of: dict[str, int], role_of: dict[str, int]) -> Tensor:
    """The negative log of the probability of the labels that each token may have."""
    rows = torch.tensor([[row_of.get(key, 0) for key in one.tokens.keys] for one in batch])
    role_rows = torch.tensor([[role_of.get(stem(key), 0) for key in one.tokens.keys] for one in batch])
    features = torch.from_numpy(np.stack([one.tokens.features for one in batch])).float()
    suffixes = torch.tensor([one.tokens.suffixes for one in batch])
    scores = network(features, hidden(rows), hidden(role_rows), suffixes)
    allowed = torch.from_numpy(np.stack([one.allowed for one in batch]))
    by_token = -scores.log_softmax(-1).masked_fill(~allowed, -1e4).logsumexp(-1)
    weights = torch.tensor([one.weight for one in batch])
    return (by_token.sum(1) * weights).sum() / BATCH


def train(
    instances: list[Instance], roles: dict[str, list[float]], epochs: int, output: Path, rng: random.Random
) -> None:
    counts = Counter(key for one in instances for key in one.tokens.keys)
    known = sorted(key for key, count in counts.most_common(3000) if count >= LEAST_COUNT)
    row_of = {key: row for row, key in enumerate(known, 1)}
    role_of = {key: row for row, key in enumerate(roles, 1)}
    table = nn.functional.pad(torch.tensor(list(roles.values())), (0, 0, 1, 0))
    network = Network(len(known), instances[0].tokens.features.shape[1], table)
    steps = [batch for _ in range(epochs) for batch in batches(instances, rng)]
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=len(steps), pct_start=0.1)
    for batch in steps:
        optimiser.zero_grad()
        loss(network, batch, row_of, role_of).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3)
        optimiser.step()
        schedule.step()
    weights = {name: tensor.half().numpy() for name, tensor in network.state_dict().items()}
    np.savez_compressed(output, words=np.array(known), stems=np.array(list(roles)), **weights)


def errors(example: Example, terms: tuple[Term, ...]) -> Iterator[tuple[bool, str]]:
    """What is wrong with a reading, each with whether it concerns the terms that filter."""
    marked = [(*span.labels, set(words(example.text[span.start : span.end])) - STOP_WORDS) for span in example.spans]
    filtering = [term for term in terms if term.use is Use.FILTER]

    def fits(term: Term, label: Label, said: set[str]) -> bool:
        slot = (example.given or Slot.POPULATION) if label is Label.AIM else label.name.lower().removesuffix("_detail")
        return term.slot == slot and not said.isdisjoint(words(term.text))

    for label, said in marked:
        if label in (Label.POPULATION, Label.INTERVENTION) and not any(fits(t, label, said) for t in filtering):
            yield True, f"{sorted(said)} does not filter"
        if label in (Label.COMPARATOR, Label.OUTCOME) and not any(
            fits(t, label, said) for t in terms if t.use != "none"
        ):
            yield False, f"{sorted(said)} is not in its part"
    for term in filtering:
        if not any(fits(term, *span) for span in marked if span[0] not in (Label.COMPARATOR, Label.OUTCOME)):
            yield True, f"{term.text!r} filters as the {term.slot}"


def report(weights: Path, fillers: Fillers, show_errors: bool) -> None:
    interpreter, rng = Interpreter(Vocabulary.bundled(), Tagger(weights)), random.Random(1)
    for name, (given, _) in FILES.items():
        lines = marked_lines(name, held_back=True)
        filters_right = all_right = 0
        for line in lines:
            example = variant(line, given, fillers, rng, vary=False)
            try:
                terms = interpreter.understand(Question(**{given or "question": example.text})).terms
            except UsageError:
                terms = ()
            wrong = list(errors(example, terms))
            filters_right += not any(filters for filters, _ in wrong)
            all_right += not wrong
            if wrong and show_errors:
                print(f"  {line} | {example.text} | {'; '.join(message for _, message in wrong)}")
        print(f"{name}: of {len(lines)} lines, filters right in {filters_right}, every part right in {all_right}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path, help="the file of weights, ending in .npz")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--hold-back", action="store_true")
    parser.add_argument("--show-errors", action="store_true", help="print the held-back lines that are misread")
    arguments = parser.parse_args()
    rng, linker = random.Random(0), Linker(Vocabulary.bundled())
    torch.manual_seed(0)

    rows = trials(arguments.data, leave_out=list(arguments.data.glob("questions/*.txt")))
    lines = {name: marked_lines(name, held_back=False if arguments.hold_back else None) for name in FILES}
    fillers = Fillers([line for own in lines.values() for line in own], rows, arguments.data, linker)
    examples = [
        variant(line, given, fillers, rng, vary=number > 1)
        for name, (given, variants) in FILES.items()
        for line in lines[name]
        for number in range(variants)
    ]
    featuriser = Featuriser(linker)
    instances = [instance(example, featuriser, linker) for example in (*examples, *real_examples(rows, linker))]
    print(f"{len(examples):,} made examples and {len(instances) - len(examples):,} real ones")
    train(instances, role_shares(rows), arguments.epochs, arguments.output, rng)
    if arguments.hold_back:
        report(arguments.output, fillers, arguments.show_errors)


if __name__ == "__main__":
    main()
