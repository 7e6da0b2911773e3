"""Decoding of linear-chain CRFs with two states, one chain for each class (Zhao et al. 2012).

With two states, Viterbi's recursion needs only the difference between them:
    lead[t] = score[t] + clip(lead[t - 1], -switch, switch)
The leads from both directions add up to the margin by which the best path holds a token.
"""

import numpy as np

from picodex.selector.text.tokens import Flags, Floats, Integers


def best_paths(scores: Floats, switch: Floats, sentence_bounds: Integers) -> Flags:
    """Which tokens are in each class. `scores` is (tokens, classes); `switch` is what a change of state costs."""
    limits = np.zeros((scores.shape[1], len(scores) + 1), np.float32)
    limits[:] = switch[:, None]
    limits[:, sentence_bounds] = 0  # Each sentence is a chain of its own, so all chains can lie end to end.
    flat, between = scores.T.ravel(), limits[:, 1:].ravel()[:-1]
    margins = _leads(flat, between) + _leads(flat[::-1], between[::-1])[::-1] - flat
    return np.asarray(margins > 0).reshape(scores.shape[::-1]).T


def _leads(scores: Floats, limits: Floats) -> Floats:
    """`limits` bound what each token hands to the next.

    All tokens are updated at once, and then only those after a change. A confident token hands on the same whatever
    it is handed, so few are left after a few rounds.
    """
    leads = scores.copy()
    leads[1:] += np.minimum(np.maximum(scores[:-1], -limits), limits)
    at = np.flatnonzero(np.abs(scores[1:-1]) < limits[:-1] + limits[1:]) + 1
    while len(at):
        updated = scores[at + 1] + np.minimum(np.maximum(leads[at], -limits[at]), limits[at])
        changed = updated != leads[at + 1]
        leads[at + 1] = updated
        at = at[changed & (at + 1 < len(limits))] + 1
    return leads


def runs(inside: Flags, sentence_bounds: Integers) -> tuple[Integers, Integers, Integers]:
    """The class, first token and end of every unbroken run within a sentence."""
    joined = np.zeros((inside.shape[1], len(inside) + 1), np.bool_)
    joined[:, 1:-1] = (inside[1:] & inside[:-1]).T
    joined[:, sentence_bounds] = False
    classes, firsts = np.divmod(np.flatnonzero(inside.T & ~joined[:, :-1]), len(inside))
    return classes, firsts, np.flatnonzero(inside.T & ~joined[:, 1:]) % len(inside) + 1
