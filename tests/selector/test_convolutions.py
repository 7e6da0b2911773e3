import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import conv1d

from picodex.selector.tagger.convolutions import Filters, Tiles
from picodex.selector.text.segments import Segments

WIDTH = 5


@given(st.integers(0, 10_000), st.lists(st.integers(1, 60), min_size=1, max_size=4), st.sampled_from([1, 2, 4, 6]))
def test_filters_and_their_gradients_are_torchs_convolution_of_each_passage_alone(seed, lengths, dilation):
    torch.manual_seed(seed)
    filters, states = Filters(WIDTH), torch.randn(sum(lengths), WIDTH, requires_grad=True)
    kernel = filters.weight.view(WIDTH, 3, WIDTH).mT
    alone = [conv1d(own.T, kernel, filters.bias, padding=dilation, dilation=dilation) for own in states.split(lengths)]
    found, expected = filters(states, Tiles.of(Segments(lengths), dilation, states.device)), torch.cat(alone, 1).T
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)

    direction, inputs = torch.randn_like(states), (states, *filters.parameters())
    gradients = (torch.autograd.grad(outputs, inputs, direction) for outputs in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=0)
