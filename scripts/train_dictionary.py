"""Train the zstd dictionary that stored entries are compressed with, on the entries of some indexes.

    python scripts/train_dictionary.py INDEX [INDEX ...]

Give it indexes of many kinds of file, annotated by the bundled model. Each index keeps the dictionary that it was
made with, so a new one changes no format.
"""

import random
import re
import sys
from contextlib import closing
from pathlib import Path

import zstandard
from more_itertools import chunked

from picodex.engine import open_engine

TARGET = Path(__file__).parents[1] / "picodex" / "data" / "entries.dictionary"
DICTIONARY_BYTES = 1 << 19  # Twice this saves about 2% more.
PIECE_BYTES = 64
ENTRIES_FROM_EACH = 8000
EMAIL = re.compile(rb"[\w.+-]+@[\w.-]+")  # Affiliations hold them, and they must not end up in the package.
JSON_STRING = re.compile(rb'"((?:[^"\\]|\\.)*)"')


def scrambled(entry: bytes, rng: random.Random) -> bytes:
    """A dictionary quotes what it was trained on, so each text's pairs of words are shuffled first."""

    def shuffle(string: re.Match[bytes]) -> bytes:
        pairs = [b" ".join(pair) for pair in chunked(string[1].split(), 2)]
        return b'"%s"' % b" ".join(rng.sample(pairs, len(pairs))) if len(pairs) > 2 else string[0]

    return JSON_STRING.sub(shuffle, EMAIL.sub(b"", entry))


def sample(location: str) -> list[bytes]:
    with closing(open_engine(location)) as engine, engine.contents() as contents:
        entries, rng = list(contents.stored()), random.Random(0)
    return [scrambled(entry, rng) for entry in rng.sample(entries, min(len(entries), ENTRIES_FROM_EACH))]


if __name__ == "__main__":
    entries = [entry for location in sys.argv[1:] for entry in sample(location)]
    random.Random(0).shuffle(entries)
    TARGET.write_bytes(zstandard.train_dictionary(DICTIONARY_BYTES, entries, k=PIECE_BYTES, d=8, level=9).as_bytes())
