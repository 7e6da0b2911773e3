import random
from pathlib import Path

import numpy as np
import pytest
import torch

from picodex.query.parse.linker import Linker
from picodex.query.parse.tagger import Featuriser, Label, Tagger
from picodex.vocabulary import Vocabulary

SCRIPTS = Path(__file__).parents[3] / "scripts"


@pytest.fixture
def recipe(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    import train_question_tagger

    return train_question_tagger


def test_what_torch_learns_numpy_reads(recipe, tmp_path):
    linker = Linker(Vocabulary.bundled())
    featuriser, rng = Featuriser(linker), random.Random(0)
    lines = ["[I aspirin] for [P gout]", "[P gout] needs [I rest] or [C aspirin]"]
    examples = [recipe.variant(line, None, None, rng, vary=False) for line in lines]
    torch.manual_seed(0)
    instances = [recipe.instance(example, featuriser, linker) for example in examples]
    recipe.train(instances * 12, {"gout": [1.0, 0.0, 0.0, 1.0]}, 40, tmp_path / "tagger.npz", rng)

    tagger = Tagger(tmp_path / "tagger.npz")
    for example, instance in zip(examples, instances, strict=True):
        probabilities = tagger.tag(featuriser.tokens(example.text, linker.named(example.text), None, {}))
        assert probabilities.shape[1] == len(Label)
        assert np.all(probabilities[instance.allowed] > 0.8)


def test_every_training_line_has_only_known_marks(recipe):
    from question_examples import LABELS, MARK

    for name in recipe.FILES:
        for line in recipe.marked_lines(name, held_back=None):
            assert {letter for letter, _ in MARK.findall(line)} <= LABELS.keys(), line
            assert not {"[", "]"} & set(MARK.sub("", line)), line
