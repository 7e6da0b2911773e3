"""Training the encoder on every class at once, with a checkpoint after each epoch."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from picodex.selector.storage import has_part, read_part, write_part
from picodex.selector.tagger.batches import Batch
from picodex.selector.tagger.model import Tagger
from picodex.selector.text.passages import batches_of
from picodex.selector.training.targets import TrainingInstance, loss

_TRANSFORMER_LEARNING_RATE = 5e-5
_WORD_DROPOUT = 0.04
_WARM_UP = 0.03

Progress = Callable[[str], None]


class Schedule(NamedTuple):
    name: str  # Of the stage, in its checkpoint and its messages.
    epochs: int
    batch_tokens: int
    learning_rate: float  # Of every weight but a transformer's.


def batches(instances: Sequence[TrainingInstance], random: np.random.Generator, tokens: int) -> Iterator[list[int]]:
    """One epoch of positions in `instances`, each drawn at its example's rate."""
    rates = np.array([instance.example.rate for instance in instances])
    shown = np.arange(len(instances)).repeat((rates + random.random(len(rates))).astype(int))
    return batches_of(
        random.permutation(shown).tolist(), lambda position: len(instances[position].passage.rows), tokens
    )


def learning_rate_factor(done: float) -> float:
    return min((done + 0.002) / _WARM_UP, 1.0, 1.4 * (1 - done) + 0.01)


def fit_encoder(
    tagger: Tagger,
    instances: Sequence[TrainingInstance],
    schedule: Schedule,
    seed: int,
    stages: Path,
    progress: Progress,
) -> None:
    """A resumed run ends as an unbroken one."""
    named = list(tagger.named_parameters())
    rates = (schedule.learning_rate, _TRANSFORMER_LEARNING_RATE)
    groups = [[weights for name, weights in named if (".model." in name) == borrowed] for borrowed in (False, True)]
    optimiser = torch.optim.AdamW(
        [{"params": group} for group in groups], betas=(0.9, 0.98), weight_decay=0.08, fused=True
    )
    name, epochs, batch_tokens, _ = schedule
    done, on_gpu = _resume(tagger, optimiser, stages, name), tagger.device.type == "cuda"
    tagger.train()
    for epoch in range(done, epochs):
        torch.manual_seed(seed * 1000 + epoch)
        plan, total = list(batches(instances, np.random.default_rng([seed, epoch]), batch_tokens)), 0.0
        for step, positions in enumerate(plan):
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * learning_rate_factor((epoch + step / len(plan)) / epochs)
            chosen = [instances[position] for position in positions]
            batch = Batch.of([instance.passage for instance in chosen], tagger.device)
            batch.rows.mul_(torch.rand(len(batch.rows), device=tagger.device) > _WORD_DROPOUT)
            with torch.autocast(tagger.device.type, torch.bfloat16, enabled=on_gpu):
                logits, _ = tagger(batch)
            cost = loss(logits, chosen) / batch_tokens
            optimiser.zero_grad()
            cost.backward()
            torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
            optimiser.step()
            total += cost.item()
        state = tagger.state_dict() | {
            f"optimiser/{number}/{key}": value
            for number, values in optimiser.state_dict()["state"].items()
            for key, value in values.items()
        }
        write_part(stages, name, epoch + 1, {key: value.cpu().numpy() for key, value in state.items()})
        progress(f"{name}: epoch {epoch + 1} of {epochs}, loss {total / max(len(plan), 1):.4f}")
    tagger.eval()


def _resume(tagger: Tagger, optimiser: torch.optim.Optimizer, stages: Path, part: str) -> int:
    """Load the checkpoint, if there is one, and say how many epochs it had done."""
    if not has_part(stages, part):
        return 0
    done, arrays, _ = read_part(stages, part, int)
    tagger.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items() if "/" not in name})
    saved = optimiser.state_dict()
    for path, array in arrays.items():
        if "/" in path:
            _, number, name = path.split("/")
            saved["state"].setdefault(int(number), {})[name] = torch.from_numpy(array)
    optimiser.load_state_dict(saved)
    return done
