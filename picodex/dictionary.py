"""The real English words, by which a typo is told from another word. `scripts/build_word_list.py` makes the list."""

from functools import cache
from pathlib import Path

import marisa_trie

WORD_LIST = Path(__file__).parent / "data" / "words.marisa"


@cache
def _word_list() -> marisa_trie.Trie:
    return marisa_trie.Trie().mmap(str(WORD_LIST))


def is_word(word: str) -> bool:
    """The word must be folded, and in its American spelling."""
    return word in _word_list()
