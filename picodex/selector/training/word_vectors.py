"""Word vectors: word2vec on biomedical text, as in Singh et al. (2017), beside a general model's word pieces."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from picodex.errors import PicodexError
from picodex.selector.tagger.embeddings import WordTable
from picodex.selector.text.tokens import Floats, ending_key, split, word_key

GENERAL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_WORDS = 36_000
_DOMAIN_WIDTH, _GENERAL_WIDTH = 112, 48


def learn_domain_vectors(texts: Sequence[str], seed: int) -> tuple[list[str], Floats]:
    """Keys, the commonest first, and their vectors. One worker, since more are not repeatable."""
    try:
        from gensim.models import Word2Vec
    except ImportError as error:
        raise PicodexError("Learning word vectors needs gensim: run pip install '.[train]' in a clone.") from error

    key_of = cache(word_key)
    documents = [[key_of(token) for token in split(text)] for text in texts]
    random.Random(seed).shuffle(documents)
    counts = Counter(key for document in documents for key in document)
    kept = {key: key if rank < _WORDS else ending_key(key) for rank, (key, _) in enumerate(counts.most_common())}
    documents = [[kept[key] for key in document] for document in documents]
    model = Word2Vec(
        documents, vector_size=_DOMAIN_WIDTH, window=4, sg=1, negative=6, sample=1e-4, min_count=8, epochs=6,
        workers=1, seed=seed,
    )  # fmt: skip
    return model.wv.index_to_key, model.wv.vectors


def general_vectors(keys: list[str]) -> Floats:
    """The mean of each word's pieces in the general model's first layer, cut to its main components."""
    from transformers import AutoModel, AutoTokenizer

    table = AutoModel.from_pretrained(GENERAL_MODEL).get_input_embeddings().weight.detach().numpy()
    pieces = AutoTokenizer.from_pretrained(GENERAL_MODEL)(keys, add_special_tokens=False)["input_ids"]
    vectors = _standardised(np.stack([table[ids or [0]].mean(0) for ids in pieces]))
    components = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -_GENERAL_WIDTH:]
    return np.asarray(vectors @ components, np.float32)


def _standardised(vectors: Floats) -> Floats:
    centred = vectors - vectors.mean(0)
    return np.asarray(centred / np.sqrt((centred**2).mean(1, keepdims=True)), np.float32)


def word_table(*parts: Floats) -> Tensor:
    """The parts side by side in bytes, below a row of zeros for the unknown word."""
    vectors = np.pad(np.hstack([_standardised(part) for part in parts]), ((1, 0), (0, 0)))
    return torch.from_numpy(np.rint(vectors * WordTable.STEPS).clip(-127, 127).astype(np.int8))
