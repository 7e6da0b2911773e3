"""Logistic regression with an L2 penalty, on features that are partly sparse and partly dense.

There are far fewer records than features, so Newton's method runs on the dual (Rasmussen and Williams, Gaussian
Processes for Machine Learning, algorithm 3.1), with SciPy's conjugate gradients for each step. scikit-learn would take
a second to import, and would want the dense features as sparse ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import LinearOperator, cg

from picodex.review.learning.weights import NEWTON_STEPS
from picodex.vectors.encoder import Vectors

_LEAST_CURVATURE = 1e-4
_TOLERANCE, _MOST_ITERATIONS = 0.02, 40


class Features(NamedTuple):
    """A row for each record. The sparse part may have columns that a model fitted earlier has not."""

    sparse: csr_array
    dense: Vectors


class Model(NamedTuple):
    sparse: Vectors
    dense: Vectors

    def scores(self, features: Features) -> Vectors:
        further = features.sparse.shape[1] - len(self.sparse)
        known = np.pad(self.sparse, (0, further)) if further else self.sparse
        scores: Vectors = features.sparse @ known + features.dense @ self.dense
        return scores


def fit(features: Features, labels: NDArray[np.bool_], weights: Vectors) -> Model:
    transposed = features.sparse.T

    def model_of(dual: Vectors) -> Model:
        return Model(transposed @ dual, dual @ features.dense)

    def newton_step(dual: Vectors) -> Vectors:
        scores = model_of(dual).scores(features)
        probabilities = 0.5 + 0.5 * np.tanh(scores / 2)
        curvature = np.maximum(probabilities * (1 - probabilities), _LEAST_CURVATURE)
        roots = np.sqrt(weights * curvature)
        targets = scores + (labels - probabilities) / curvature

        def product(vector: Vectors) -> Vectors:
            return np.asarray(vector + roots * model_of(roots * vector).scores(features))

        system = LinearOperator((len(labels), len(labels)), product, dtype=np.float32)
        # The records' weights differ a thousandfold, which the preconditioner evens out.
        evened = diags_array(1 / (1 + roots**2))
        # Solving for the change makes the tolerance relative to what is still wrong.
        wrong = roots * (targets - scores) - dual / roots
        change, _ = cg(system, wrong, rtol=_TOLERANCE, maxiter=_MOST_ITERATIONS, M=evened)
        stepped: Vectors = dual + roots * change
        return stepped

    dual = np.zeros(len(labels), np.float32)
    for _ in range(NEWTON_STEPS):
        dual = newton_step(dual)
    return model_of(dual)
