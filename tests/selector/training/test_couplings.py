"""What sets the papers' variants apart. Each task can be learnt only through the link that is tested."""

import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from picodex.selector.selection.selectors import GRAPH_WIDTH, NAME_WIDTH, Inputs, Scores, new_selector
from picodex.selector.settings import RELATIONS, Coupling, Selection, SelectorSettings
from picodex.selector.tagger.encoder import States
from picodex.selector.tagger.heads import Heads


def learn(network, loss, steps):
    optimiser = torch.optim.Adam(network.parameters(), 0.1)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()


@pytest.mark.parametrize(
    ("coupling", "informed"),
    [
        (Coupling.INDEPENDENT, set()),
        (Coupling.SENTENCE_FIRST, {"words"}),
        (Coupling.WORD_FIRST, {"sentences"}),
        (Coupling.JOINT, {"words", "sentences"}),
    ],
)
@pytest.mark.parametrize("blind", ["words", "sentences"])
def test_a_level_learns_from_the_other_only_where_they_are_coupled(coupling, informed, blind):
    """Each sentence is one word, both share a label, and the blind level's own states say nothing of it."""
    torch.manual_seed(0)
    labels = torch.tensor([0.0, 1.0] * 4)
    telling, blank = 2 * labels[:, None] - 1, torch.zeros(8, 1)
    states = States(*((blank, telling) if blind == "words" else (telling, blank)), blank, blank)
    heads = Heads(1, coupling)

    def logits():
        found = heads(states, torch.arange(8), torch.ones(8))
        return {"words": found.words[:, 0], "sentences": found.sentences[:, 0]}

    learn(heads, lambda: sum(binary_cross_entropy_with_logits(level, labels) for level in logits().values()), 80)
    assert torch.equal(logits()[blind] > 0, labels > 0) == (blind in informed)


def selector(selection):
    torch.manual_seed(0)
    return new_selector(SelectorSettings(selection, features=("one", "two")), 0).eval()


@pytest.mark.parametrize(("selection", "conditioned"), [(Selection.INDEPENDENT, False), (Selection.CONDITIONAL, True)])
def test_only_cs_cond_lets_the_populations_states_reach_another_candidates_intervention_score(selection, conditioned):
    network = selector(selection)
    with torch.no_grad():
        network.first.weight.zero_()  # So the candidates' first beliefs, which every selector shares, are fixed.
    evidence = torch.randn(1, 6, 3, requires_grad=True)
    others = torch.zeros(1, 6, NAME_WIDTH + GRAPH_WIDTH), torch.zeros(1, 6, len(RELATIONS), 6), torch.ones(1, 6, 3) > 0
    network(Inputs(evidence, *others)).marginals[0, 0, 0, 1].backward()
    assert bool(evidence.grad[0, 1:].any()) == conditioned


def test_only_cs_joint_learns_which_concepts_go_together():
    """The first intervention goes with the first population and the second with the second, which no product gives."""
    states, shortlist = torch.eye(6, 48)[None, None], torch.arange(6)[None, None, :, None].expand(1, 1, 6, 3)
    scores = Scores(torch.zeros(1, 1, 6, 3), torch.zeros(1, 1, 6, 3), states)

    def pairs(network):
        return network.triplets(scores, shortlist)[0, 0, 1:3, 1:3, 0].exp()

    assert torch.allclose(pairs(selector(Selection.INDEPENDENT)), torch.tensor(0.25))
    joint = selector(Selection.JOINT)
    learn(joint, lambda: (pairs(joint) - torch.eye(2)).square().sum(), 60)
    assert torch.equal(pairs(joint) > 0.5, torch.eye(2) > 0)
