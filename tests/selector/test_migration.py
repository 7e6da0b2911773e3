"""The model that version 0.1.0 trained and shipped, taken from the project's history."""

import subprocess
from pathlib import Path

import pytest

from picodex.selector import Annotator
from picodex.selector.storage import PARTS

RELEASE = "3d78571"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for name in (f"{part}.{suffix}" for part in PARTS for suffix in ("json", "safetensors")):
        command = ["git", "show", f"{RELEASE}:picodex/data/annotator/{name}"]
        shown = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=False)
        if shown.returncode:
            pytest.skip("this clone lacks the released commit")
        (folder / name).write_bytes(shown.stdout)
    return folder


def test_a_released_model_still_annotates_and_gains_arms(released, trial):
    (found,) = Annotator.load(released).annotate([trial])
    names = {facet: {concept.name for concept in concepts} for facet, concepts in found.concepts.items()}
    assert "Heart Failure" in names["population"]
    assert names["intervention"] == {"Bisoprolol", "Placebos"}
    assert names["outcome"] >= {"Mortality", "Quality of Life"}
    assert found.traits.sample_size == 412
    arms = [(arm.role, trial.text[arm.start : arm.end].lower()) for arm in found.arms]
    assert arms == [("intervention", "bisoprolol"), ("comparator", "placebo")]
