"""Word vectors: word2vec on biomedical text, as in Singh et al. (2017), beside a general model's word pieces."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import Tensor

from picodex.errors import PicodexError
from picodex.selector.tagger.embeddings import TransformerWords, WordTable
from picodex.selector.text.tokens import Floats, ending_key, split, word_key

_WORDS = 36_000
_DOMAIN_WIDTH, _GENERAL_WIDTH = 112, 48


def learn_domain_vectors(texts: Sequence[str], seed: int, scratch: Path) -> tuple[list[str], Floats]:
    """Keys, the commonest first, and their vectors. They are repeatable only with one thread."""
    try:
        from gensim.models import Word2Vec
    except ImportError as error:
        raise PicodexError("Learning word vectors needs gensim: run pip install '.[train]' in a clone.") from error

    key_of = cache(word_key)
    documents = [list(map(key_of, split(text))) for text in texts]
    random.Random(seed).shuffle(documents)
    counts = Counter(chain.from_iterable(documents))
    kept = {key: key if rank < _WORDS else ending_key(key) for rank, (key, _) in enumerate(counts.most_common())}
    # Only from a file can gensim keep many threads busy.
    scratch.parent.mkdir(parents=True, exist_ok=True)
    scratch.write_text("\n".join(" ".join(map(kept.__getitem__, document)) for document in documents), "utf-8")
    model = Word2Vec(
        corpus_file=str(scratch), vector_size=_DOMAIN_WIDTH, window=4, sg=1, negative=6, sample=1e-4, min_count=8,
        epochs=6, workers=torch.get_num_threads(), seed=seed,
    )  # fmt: skip
    return model.wv.index_to_key, model.wv.vectors


def general_vectors(keys: list[str], general: TransformerWords) -> Floats:
    """The mean of each word's pieces in the general model's first layer, cut to its main components."""
    table = general.model.get_input_embeddings().weight.detach().cpu().numpy()
    pieces = general.tokenizer(keys, add_special_tokens=False)["input_ids"]
    vectors = _standardised(np.stack([table[ids or [0]].mean(0) for ids in pieces]))
    return np.asarray(PCA(min(_GENERAL_WIDTH, *vectors.shape), random_state=0).fit_transform(vectors), np.float32)


def _standardised(vectors: Floats) -> Floats:
    centred = vectors - vectors.mean(0)
    return np.asarray(centred / np.sqrt((centred**2).mean(1, keepdims=True)), np.float32)


def word_table(*parts: Floats) -> Tensor:
    """The parts side by side in bytes, below a row of zeros for the unknown word."""
    vectors = np.pad(np.hstack([_standardised(part) for part in parts]), ((1, 0), (0, 0)))
    return torch.from_numpy(np.rint(vectors * WordTable.STEPS).clip(-127, 127).astype(np.int8))
