import subprocess
import sys

import faiss
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from picodex.vectors import ConceptSpace
from picodex.vectors.deepwalk import deepwalk
from picodex.vocabulary import Vocabulary

VOCABULARY = Vocabulary.bundled()
SPACE = ConceptSpace(VOCABULARY)
PHRASES = ["time spent in hospital", "attacks of asthma", "cancer in the large bowel"]


def ids(*terms):
    return [VOCABULARY.lookup(term)[0] for term in terms]


@given(st.lists(st.sampled_from(PHRASES) | st.text(max_size=20), max_size=6))
def test_a_row_is_a_unit_vector_or_zeros_and_ignores_its_batch(texts):
    vectors = SPACE.encode(texts)
    assert (vectors.shape, vectors.dtype) == ((len(texts), SPACE.dimensions), np.float32)
    for text, vector in zip(texts, vectors, strict=True):
        assert round(float(np.linalg.norm(vector)), 4) in (0, 1)
        assert (vector == SPACE.encode([text])[0]).all()


def test_british_and_american_spelling_encode_alike():
    assert (SPACE.encode(["Paediatric anaemia"]) == SPACE.encode(["pediatric anemia"])).all()


def test_links_wording_that_no_term_matches():
    wanted = ids("length of stay", "asthma", "colorectal cancer")
    for phrase, concept, nearest in zip(PHRASES, wanted, SPACE.link(PHRASES, 5), strict=True):
        assert not VOCABULARY.lookup(phrase)
        assert concept in dict(nearest)
        assert len(dict(nearest)) == 5
    assert SPACE.link(["", "!"], 3) == [[], []]
    assert SPACE.link([], 3) == []


@pytest.mark.parametrize("vectors_of", [SPACE.vectors, SPACE.graph_vectors])
def test_drugs_of_a_class_lie_together(vectors_of):
    apixaban, rivaroxaban, sertraline = vectors_of(ids("apixaban", "rivaroxaban", "sertraline"))
    assert apixaban @ rivaroxaban > apixaban @ sertraline + 0.2
    assert not vectors_of(["D0"]).any()
    assert vectors_of([]).shape == (0, SPACE.dimensions)


def test_deepwalk_parts_two_cliques_that_one_link_joins():
    links = [[other for other in range(12) if other != node and other // 6 == node // 6] for node in range(12)]
    links[0].append(6)
    links[6].append(0)
    vectors = deepwalk([*links, []])
    assert vectors[1] @ vectors[2] > vectors[1] @ vectors[7] + 0.2
    assert (vectors == deepwalk([*links, []])).all()


def test_linking_imports_no_torch():
    code = (
        "import sys; from picodex.vectors import ConceptSpace; from picodex.vocabulary import Vocabulary;"
        "space = ConceptSpace(Vocabulary.bundled()); space.graph_vectors(['D001249']);"
        "assert 'faiss' not in sys.modules; space.link(['wheezy chest'], 3); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(faiss.get_num_gpus(), reason="there is a GPU")
def test_a_gpu_for_torch_alone_leaves_faiss_on_the_cpu():
    assert ConceptSpace(VOCABULARY, "cuda").link(PHRASES, 3) == SPACE.link(PHRASES, 3)


@pytest.mark.skipif(not faiss.get_num_gpus(), reason="needs faiss-gpu and a GPU")
def test_the_gpu_links_as_the_cpu_does():
    on_gpu, on_cpu = (space.link(PHRASES, 1) for space in (ConceptSpace(VOCABULARY, "cuda"), SPACE))
    assert [hits[0][0] for hits in on_gpu] == [hits[0][0] for hits in on_cpu]
