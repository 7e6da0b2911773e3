"""Train the default concept encoder.

python scripts/train_encoder.py VOCABULARY OUTPUT DATA

VOCABULARY gives its terms and links, and DATA the rest of MeSH's entry terms and the abstracts. Then pass
OUTPUT to build_vocabulary.py as --encoder-folder. The selector must be trained again on a new encoder.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from tokenizers import Tokenizer, models, pre_tokenizers

from picodex.selector.training.corpora import Corpora
from picodex.text import american, words
from picodex.vectors import encoder
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.concepts import Origin, is_descriptor
from picodex.vocabulary.keys import natural_order

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 128
WHOLE_WORDS = 9000  # Medical words that the teacher splits into pieces, and that we keep whole.
BATCH = 1024
STEPS = 2400
SIBLINGS = 4  # Concepts that are neighbours in the trees share a batch, as each other's hard negatives.

Pairs = list[tuple[str, str]]


class Examples:
    """Draws batches of texts that should lie together."""

    def __init__(self, vocabulary: Vocabulary, data: Path) -> None:
        self.random = random.Random(0)
        held_out = set((data / "labelled" / "test_pmids.txt").read_text().split())
        read_lines = Corpora(data).read
        pool = read_lines(data / "retrieval" / "pubmed-pool" / "docs.jsonl.gz")
        self.records = [record for record in pool if record["id"] not in held_out and record.get("abstract")]
        full = {record["id"]: record for record in read_lines(data / "vocabulary" / "mesh-descriptors.jsonl.gz")}

        self.terms: dict[str, list[str]] = {}
        self.links: list[tuple[str, str]] = []
        weights = {}
        for concept in vocabulary:
            if is_descriptor(concept) or vocabulary.classes(concept):
                own, record = vocabulary.terms(concept), full.get(concept, {})
                texts = [term.text for term in own] + [text for text in record.get("synonyms", ()) if len(text) < 50]
                distinct = {frozenset(words(text)): natural_order(text) for text in reversed(texts)}
                wording = [term.text for term in own if term.origin is Origin.WORDING]
                self.terms[concept] = [natural_order(own[0].text), *distinct.values(), *wording, *wording]
                self.links += [(concept, up) for up in vocabulary.parents(concept) + vocabulary.classes(concept)]
                weights[concept] = (len(distinct) > 1) * (1 + (record.get("pubmed_count") or 0)) ** 0.25
        self.links = [link for link in self.links if link[1] in self.terms]
        self.in_tree_order = sorted(filter(weights.get, self.terms), key=vocabulary.tree_numbers)
        self.weights = np.cumsum([weights[concept] for concept in self.in_tree_order]).tolist()

    def texts(self) -> Iterator[str]:
        yield from (" ".join(terms) for terms in self.terms.values())
        yield from (f"{record['title']} {record['abstract']}" for record in self.records)

    def synonyms(self) -> Pairs:
        starts = self.random.choices(range(len(self.weights)), cum_weights=self.weights, k=BATCH // SIBLINGS * 2)
        runs = (self.in_tree_order[start : start + (SIBLINGS if n % 3 == 0 else 1)] for n, start in enumerate(starts))
        concepts = dict.fromkeys(concept for run in runs for concept in run)
        pairs = (self.random.sample(self.terms[concept], 2) for concept in concepts)
        return [(self._perhaps_mistyped(first), second) for first, second in pairs]

    def _perhaps_mistyped(self, text: str) -> str:
        place = self.random.randrange(len(text))
        return text[:place] + text[place + 1 :] if len(text) > 8 and self.random.random() < 0.05 else text

    def broader(self) -> Pairs:
        lower_by_upper = {upper: lower for lower, upper in self.random.sample(self.links, BATCH)}
        pick = self.random.choice
        return [(pick(self.terms[lower]), pick(self.terms[upper])) for upper, lower in lower_by_upper.items()]

    def abstracts(self) -> Pairs:
        return [(record["title"], record["abstract"]) for record in self.random.sample(self.records, BATCH)]

    def schedule(self) -> list[Callable[[], Pairs]]:
        return [self.synonyms, self.broader, self.synonyms, self.abstracts, self.synonyms, self.broader, self.synonyms]


def choose_pieces(teacher: SentenceTransformer, examples: Examples) -> list[str]:
    """The teacher's pieces that medical text uses, and the commonest words that it splits."""
    counts = Counter(word for text in examples.texts() for word in set(words(text)))
    spelt: Counter[str] = Counter()
    for word, count in counts.items():
        spelt[american(word)] += count
    split = teacher.tokenizer.backend_tokenizer.model.tokenize
    used: Counter[str] = Counter()
    whole = []
    for word, count in spelt.most_common():
        pieces = [piece.value for piece in split(word)]
        used.update(dict.fromkeys(pieces, count))
        if len(pieces) > 1 and word.isalpha() and len(whole) < WHOLE_WORDS:
            whole.append(word)
    return sorted({"[UNK]", *whole, *(piece for piece, count in used.items() if count >= 3)})


def initial_weights(teacher: SentenceTransformer, pieces: Sequence[str]) -> encoder.Vectors:
    """The principal components of what the teacher makes of each piece alone."""
    vectors = teacher.encode([piece.removeprefix("##") for piece in pieces], batch_size=256)
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :DIMENSIONS]
    return encoder.unit_rows(vectors @ axes)


def train(model: SentenceTransformer, pieces: encoder.WordPieces, examples: Examples) -> None:
    @cache
    def ids_of(text: str) -> np.ndarray:
        return np.array(pieces(text)[:200], np.int32)

    def features(texts: Sequence[str]) -> dict[str, torch.Tensor]:
        ids = [ids_of(text) for text in texts]
        offsets = np.cumsum([0, *map(len, ids[:-1])], dtype=np.int32)
        return {"input_ids": torch.from_numpy(np.concatenate(ids)), "offsets": torch.from_numpy(offsets)}

    loss = MultipleNegativesRankingLoss(model, scale=14)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, STEPS, pct_start=0.05, anneal_strategy="linear")
    schedule = examples.schedule()
    for step in range(STEPS):
        draw = schedule[step % len(schedule)]
        sides = list(zip(*draw(), strict=True))
        error = loss([features(side) for side in sides[:: 1 if step % 2 else -1]], None)
        optimiser.zero_grad()
        (error * (0.5 if draw == examples.broader else 1)).backward()
        optimiser.step()
        rates.step()
        if step % 200 == 0:
            print(f"step {step} {draw.__name__} loss {error.item():.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vocabulary", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("data", type=Path, help="the folder of public corpora")
    arguments = parser.parse_args()
    torch.manual_seed(0)

    examples = Examples(Vocabulary.open(arguments.vocabulary), arguments.data)
    teacher = SentenceTransformer(TEACHER, device="cpu")
    pieces = choose_pieces(teacher, examples)
    tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    embedding = StaticEmbedding(tokenizer, initial_weights(teacher, pieces))
    train(SentenceTransformer(modules=[embedding], device="cpu"), encoder.WordPieces(tokenizer), examples)

    arguments.output.mkdir(parents=True, exist_ok=True)
    weights, scales = encoder.quantised(embedding.embedding.weight.detach().numpy())
    np.save(arguments.output / encoder.WEIGHTS, weights)
    np.save(arguments.output / encoder.SCALES, scales)
    tokenizer.save(str(arguments.output / encoder.TOKENIZER), pretty=False)


if __name__ == "__main__":
    main()
