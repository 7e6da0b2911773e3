"""Training the encoder on every class at once, with a checkpoint after each epoch."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from picodex.selector.storage import has_part, read_part, write_part
from picodex.selector.tagger.batches import Batch
from picodex.selector.tagger.model import Tagger
from picodex.selector.text.passages import lots
from picodex.selector.training.targets import TrainingInstance, loss

_BATCH_TOKENS = 2500
_LEARNING_RATE, _TRANSFORMER_LEARNING_RATE = 2.5e-3, 4e-5
_WORD_DROPOUT = 0.06
_WARM_UP = 0.03

Progress = Callable[[str], None]


def batches(lessons: Sequence[TrainingInstance], random: np.random.Generator, tokens: int) -> Iterator[list[int]]:
    """One epoch of positions in `lessons`, each drawn at its example's rate."""
    rates = np.array([lesson.example.rate for lesson in lessons])
    shown = np.arange(len(lessons)).repeat((rates + random.random(len(rates))).astype(int))
    return lots(random.permutation(shown).tolist(), lambda position: len(lessons[position].passage.rows), tokens)


def learning_rate_factor(done: float) -> float:
    return min((done + 0.002) / _WARM_UP, 1.0, 1.4 * (1 - done) + 0.01)


def fit_encoder(
    tagger: Tagger,
    lessons: Sequence[TrainingInstance],
    epochs: int,
    seed: int,
    stages: Path,
    progress: Progress,
    pace: float = 1,
) -> None:
    """`pace` scales the learning rate: under 1 to adjust a trained tagger. A resumed run ends as an unbroken one."""
    named = list(tagger.named_parameters())
    rates = (_LEARNING_RATE * pace, _TRANSFORMER_LEARNING_RATE)
    groups = [[weights for name, weights in named if (".model." in name) == borrowed] for borrowed in (False, True)]
    optimiser = torch.optim.AdamW(
        [{"params": group} for group in groups], betas=(0.9, 0.98), weight_decay=0.08, fused=True
    )
    done = _resume(tagger, optimiser, stages)
    tagger.train()
    for epoch in range(done, epochs):
        torch.manual_seed(seed * 1000 + epoch)
        plan, total = list(batches(lessons, np.random.default_rng([seed, epoch]), _BATCH_TOKENS)), 0.0
        for step, positions in enumerate(plan):
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * learning_rate_factor((epoch + step / len(plan)) / epochs)
            chosen = [lessons[position] for position in positions]
            batch = Batch.of([lesson.passage for lesson in chosen], tagger.device)
            batch.rows.mul_(torch.rand(len(batch.rows), device=tagger.device) > _WORD_DROPOUT)
            cost = loss(tagger(batch)[0], chosen) / _BATCH_TOKENS
            optimiser.zero_grad()
            cost.backward()
            torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
            optimiser.step()
            total += cost.item()
        state = tagger.state_dict() | {
            f"optimiser/{number}/{name}": value
            for number, values in optimiser.state_dict()["state"].items()
            for name, value in values.items()
        }
        write_part(stages, "encoder", epoch + 1, {name: value.cpu().numpy() for name, value in state.items()})
        progress(f"encoder: epoch {epoch + 1} of {epochs}, loss {total / max(len(plan), 1):.4f}")
    tagger.eval()


def _resume(tagger: Tagger, optimiser: torch.optim.Optimizer, stages: Path) -> int:
    """Load the checkpoint, if there is one, and say how many epochs it had done."""
    if not has_part(stages, "encoder"):
        return 0
    done, arrays = read_part(stages, "encoder", int)
    tagger.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items() if "/" not in name})
    saved = optimiser.state_dict()
    for path, array in arrays.items():
        if "/" in path:
            _, number, name = path.split("/")
            saved["state"].setdefault(int(number), {})[name] = torch.from_numpy(array)
    optimiser.load_state_dict(saved)
    return done
