from picodex.memo import remembered


def test_a_value_in_constant_use_is_worked_out_once_and_others_are_forgotten():
    asked = []
    doubled = remembered(lambda number: asked.append(number) or 2 * number, 8)
    for number in range(1, 30):
        assert (doubled(0), doubled(number)) == (0, 2 * number)
    assert asked == list(range(30))
    assert doubled(1) == 2
    assert asked[-1] == 1


def test_none_is_remembered_too():
    asked = []
    nothing = remembered(asked.append, 4)
    assert [nothing(word) for word in "abca"] == [None] * 4
    assert asked == list("abc")
