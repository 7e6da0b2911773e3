"""The encoder's first layer: a vector for each token, from a table or from a transformer."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from picodex.errors import PicodexError
from picodex.selector.tagger.batches import Batch

_WINDOW_OVERLAP = 64
_ROWS_AT_ONCE = 4096


class WordTable(nn.Module):
    """Fixed word vectors, a byte to a number. Rows are in order of frequency, and the commonest are also tuned."""

    STEPS = 32  # To a standard deviation.
    vectors: Tensor

    def __init__(self, vectors: Tensor, width: int, tuned_words: int) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors)
        self.project = nn.Linear(vectors.shape[1], width, bias=False)
        self.tuned = nn.Embedding(tuned_words + 1, width, padding_idx=tuned_words)
        nn.init.zeros_(self.tuned.weight)
        self._settled: Tensor | None = None

    def forward(self, batch: Batch) -> Tensor:
        if self._settled is not None:
            return self._settled.index_select(0, batch.rows)
        rows, positions = batch.rows.unique(return_inverse=True)
        return self._states(rows).index_select(0, positions)

    @torch.inference_mode()
    def settle(self) -> None:
        """Work out every word's state once. The weights must not change afterwards."""
        self._settled = self.tuned.weight.new_empty(len(self.vectors), self.tuned.embedding_dim)
        for rows in torch.arange(len(self.vectors), device=self.vectors.device).split(_ROWS_AT_ONCE):
            self._settled[rows] = self._states(rows)

    def _states(self, rows: Tensor) -> Tensor:
        fixed = self.vectors.index_select(0, rows).float().div_(self.STEPS)
        states: Tensor = self.project(fixed) + self.tuned(rows.clamp(max=self.tuned.num_embeddings - 1))
        return states


class TransformerWords(nn.Module):
    """Any Hugging Face or sentence-transformers encoder. A token's vector is the mean of its word pieces'."""

    def __init__(self, name: str | Path, width: int) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
            self.model = AutoModel.from_pretrained(name, use_safetensors=True, dtype=torch.float32)
        except (OSError, ValueError) as error:
            reason = str(error).strip().splitlines()[0]
            raise PicodexError(f"The encoder {name} could not be loaded from safetensors: {reason}") from error
        self.window = min(self.tokenizer.model_max_length, self.model.config.max_position_embeddings - 2, 512)
        self.project = nn.Linear(self.model.config.hidden_size, width, bias=False)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def forward(self, batch: Batch) -> Tensor:
        windows = self.tokenizer(
            batch.words,
            is_split_into_words=True,
            truncation=True,
            max_length=self.window,
            stride=min(_WINDOW_OVERLAP, self.window // 4),
            return_overflowing_tokens=True,
            padding=True,
        )
        offsets, device = np.cumsum([0, *map(len, batch.words)]), batch.rows.device
        total = int(offsets[-1])
        # Padding and special pieces are of no word, and are summed into a spare row.
        words = np.array([window.word_ids for window in windows.encodings], np.float64)
        words += offsets[windows["overflow_to_sample_mapping"], None]
        owners, ids, mask = (
            torch.from_numpy(np.asarray(rows, np.int64)).to(device)
            for rows in (np.nan_to_num(words, nan=total).ravel(), windows["input_ids"], windows["attention_mask"])
        )
        pieces = self.project(self.model(ids, attention_mask=mask)[0].flatten(0, 1)).float()
        sums = pieces.new_zeros(total + 1, pieces.shape[1]).index_add(0, owners, pieces)
        states: Tensor = (sums / owners.bincount(minlength=total + 1).clamp(min=1)[:, None])[:total]
        return states
