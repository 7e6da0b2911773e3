import random

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from picodex.query.question import Question
from picodex.review.learning import model
from picodex.review.learning.features import TermCounter
from tests.review.reviews import Shelf, paper

WORDS = "clinic season winter summer urban rural nurse school diary device spacer morning evening dose week".split()


def library(count):
    """Trials of asthma. One in twenty is about swimmers, and so are five records that never say "asthma"."""
    generator = random.Random(0)
    for number in range(count):
        who = "competitive swimmers in chlorinated pools" if number % 20 == 0 else "office workers"
        title = f"Budesonide for asthma in {who}" if number >= 100 or number % 20 else f"Wheeze among {who}"
        yield paper(f"{generator.getrandbits(32):x}", title, " ".join(generator.choices(WORDS, k=12)))


@pytest.mark.parametrize("is_large", [False, True])
def test_it_learns_a_criterion_that_the_question_lacks_and_finds_what_the_search_missed(
    location, tmp_path, monkeypatch, is_large
):
    if is_large:
        monkeypatch.setattr("picodex.review.screening.scope.LARGEST_CLOSED", 10)
        for name in ("_SAMPLE", "_BY_SEARCH", "_BY_TERMS", "_BY_TITLE", "_BY_VECTOR"):
            monkeypatch.setattr(f"picodex.review.learning.learner.{name}", 10)
    read, count = [], TermCounter.count
    monkeypatch.setattr(TermCounter, "count", lambda self, entries: count(self, (read.append(e) or e for e in entries)))
    records = list(library(300))
    wanted = {entry.id for entry in records if "swimmers" in entry.record.title}
    review = Shelf(location, tmp_path, records, Question(population="asthma", intervention="budesonide")).review
    review.decide(records[-20].id, "include")
    review.decide(records[-1].id, "exclude")
    for _ in range(4):
        for hit in review.next(4):
            review.decide(hit.id, "include" if hit.id in wanted else "exclude")
    assert wanted <= {vote.id for vote in review.votes()}
    assert len(read) < 150 if is_large else len(read) == 300


def test_a_strategy_starts_from_its_words(tmp_path):
    records = [paper("stroke", "Aspirin after stroke"), *library(9), paper("gout", "Colchicine for gout")]
    review = Shelf(
        tmp_path / "index", tmp_path, records, "(gout or colchicine or after or in).tw. not zebra.tw."
    ).review
    assert review.next(1)[0].id == "gout"


def test_the_model_is_the_one_that_scikit_learn_fits():
    generator = np.random.default_rng(0)
    sparse = (generator.random((200, 300)) < 0.03).astype(np.float32) / 3
    dense = generator.normal(size=(200, 5)).astype(np.float32)
    labels, weights = dense[:, 0] + 3 * sparse[:, :20].sum(1) > 1.5, generator.uniform(0.2, 3, 200).astype(np.float32)
    fitted = model.fit(model.Features(csr_array(sparse), dense), labels, weights)
    expected = LogisticRegression(fit_intercept=False, tol=1e-6).fit(np.hstack([sparse, dense]), labels, weights)
    assert np.concatenate(fitted) == pytest.approx(expected.coef_[0], abs=0.03)
