from collections import Counter

from picodex.vocabulary.memo import Memo


def test_a_memo_forgets_rare_keys_and_keeps_those_in_regular_use():
    computed = Counter()
    memo = Memo(lambda key: computed.update([key]) or key.upper(), 10)
    for number in range(100):
        assert (memo["the"], memo[f"rare{number}"]) == ("THE", f"RARE{number}")
    assert memo["rare0"] == "RARE0"
    assert (computed["the"], computed["rare0"]) == (1, 2)
