"""Make `picodex/data/words.marisa`, the real English words by which a typo is told from another word.

python scripts/build_word_list.py DATA/labelled/*/train.jsonl.gz

The dictionary is SCOWL's, from Debian's package wamerican-large.
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path

import marisa_trie

from picodex.dictionary import WORD_LIST
from picodex.text import american, words
from picodex.vocabulary import Vocabulary

FEWEST_TEXTS = 3  # A word in fewer may itself be a typo.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "corpora", nargs="+", type=Path, help="Gzipped JSON Lines with `text`, or `title` and `abstract`."
    )
    parser.add_argument("--dictionary", type=Path, default="/usr/share/dict/american-english-large")
    arguments = parser.parse_args()
    texts = set()
    for path in arguments.corpora:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            rows = map(json.loads, lines)
            texts |= {row.get("text") or f"{row.get('title', '')} {row.get('abstract', '')}" for row in rows}
    counts = Counter(word for text in texts for word in set(words(text)))
    found = {word for word, count in counts.items() if count >= FEWEST_TEXTS}
    found.update(words(arguments.dictionary.read_text(encoding="utf-8")))
    vocabulary = Vocabulary.bundled()
    for concept in vocabulary:
        if concept.startswith("D"):  # MeSH's descriptors. The supplementary names are mostly codes.
            found.update(word for term in vocabulary.terms(concept) for word in words(term.text))
    kept = sorted({american(word) for word in found if word.isalpha() and word.isascii()})
    marisa_trie.Trie(kept).save(str(WORD_LIST))
    print(f"{len(kept):,} words, from {len(texts):,} texts, the dictionary and the vocabulary")


if __name__ == "__main__":
    main()
