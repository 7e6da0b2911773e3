"""One pass of the encoder over a text, and what its heads make of words, sentences and the study."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from picodex.selector.migration import with_new_classes
from picodex.selector.settings import WORD_CLASSES, TaggerSettings
from picodex.selector.storage import arrays_of, damaged, load_arrays, read_part, write_part
from picodex.selector.tagger.batches import Batch
from picodex.selector.tagger.embeddings import TransformerWords, WordTable
from picodex.selector.tagger.encoder import Encoder, States
from picodex.selector.tagger.heads import Heads, Logits
from picodex.selector.text.passages import Document, Passage, batches_of
from picodex.selector.text.tokens import Floats

_PASSAGES_WITH_STATES = 24  # More than a full article. States take ten times the memory of logits.
_TOKENS_AT_ONCE = {"cpu": 4000, "cuda": 60_000}  # A CPU gains little from more, and needs more memory.


class Tagged(NamedTuple):
    """Logits, in the order of the classes in `settings`, and states, which stop early in a very long text."""

    words: Floats
    word_states: Floats
    word_vectors: Floats
    sentences: Floats
    relevance: Floats
    sentence_states: Floats
    studies: Floats  # One row for each passage. The first, with the title and abstract, speaks for the study.


def probability(logits: Floats) -> Floats:
    return torch.from_numpy(logits).float().sigmoid().numpy()


def class_blend(*mixtures: dict[str, float]) -> Floats:
    """A matrix that turns the word classes' probabilities into these mixtures of them."""
    return np.array([[shares.get(name, 0) for shares in mixtures] for name in WORD_CLASSES], np.float32)


class Tagger(nn.Module):
    def __init__(self, settings: TaggerSettings, keys: list[str], words: WordTable | TransformerWords) -> None:
        super().__init__()
        self.settings, self.keys = settings, keys
        self.encoder = Encoder(words, settings.width)
        self.heads = Heads(settings.width, settings.coupling)

    @classmethod
    def load(cls, folder: Path) -> "Tagger":
        (settings, keys), arrays, version = read_part(folder, "tagger", tuple[TaggerSettings, list[str]])
        words: WordTable | TransformerWords
        try:
            arrays = with_new_classes(arrays) if version == 1 else arrays
            if settings.transformer:
                words = TransformerWords(folder / "transformer", settings.width)
            else:
                tuned_words = len(arrays["encoder.words.tuned.weight"]) - 1
                words = WordTable(torch.from_numpy(arrays["encoder.words.vectors"]), settings.width, tuned_words)
        except KeyError as error:
            raise damaged(folder, "tagger", f"it has no {error}") from error
        tagger = cls(settings, keys, words)
        load_arrays(tagger, arrays, folder)
        return tagger.eval()

    def save(self, folder: Path) -> None:
        if isinstance(self.encoder.words, TransformerWords):
            self.encoder.words.save(folder / "transformer")
        write_part(folder, "tagger", (self.settings, self.keys), arrays_of(self))

    @property
    def device(self) -> torch.device:
        return self.heads.to_words.device

    def forward(self, batch: Batch) -> tuple[Logits, States]:
        states = self.encoder(batch)
        return self.heads(states, batch.sentences, batch.sentence_lengths), states

    def tag(self, documents: Sequence[Document]) -> Iterator[Tagged]:
        """Each document must have at least one token."""
        parts = self.tag_passages([passage for document in documents for passage in document.passages])
        for document in documents:
            own = list(islice(parts, min(len(document.passages), _PASSAGES_WITH_STATES)))
            for part in islice(parts, len(document.passages) - len(own)):
                nothing = np.zeros((0, self.settings.width), np.float32)
                own.append(part._replace(word_states=nothing, word_vectors=nothing, sentence_states=nothing))
            yield Tagged(*map(np.concatenate, zip(*own, strict=True))) if len(own) > 1 else own[0]

    def tag_passages(self, passages: Sequence[Passage]) -> Iterator[Tagged]:
        device = self.device
        on_gpu = device.type == "cuda"
        for group in batches_of(passages, lambda passage: len(passage.rows), _TOKENS_AT_ONCE[device.type]):
            with torch.inference_mode(), torch.autocast("cuda", torch.float16) if on_gpu else nullcontext():
                logits, states = self(Batch.of(group, device))
            by_word = _arrays(logits.words, states.words, states.vectors)
            by_sentence = _arrays(logits.sentences, logits.relevance, states.sentences)
            (studies,), word, sentence = _arrays(logits.studies), 0, 0
            for number, passage in enumerate(group):
                words = slice(word, word := word + len(passage.rows))
                sentences = slice(sentence, sentence := sentence + len(passage.sentence_lengths))
                parts = [array[words] for array in by_word] + [array[sentences] for array in by_sentence]
                yield Tagged._make([*parts, studies[number : number + 1]])


def _arrays(*tensors: torch.Tensor) -> list[Floats]:
    return [tensor.float().cpu().numpy() for tensor in tensors]
