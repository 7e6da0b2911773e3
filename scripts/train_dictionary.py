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

from picodex.engine import open_engine

TARGET = Path(__file__).parents[1] / "picodex" / "data" / "entries.dictionary"
DICTIONARY_BYTES = 1 << 19  # Twice this saves about 2% more.
PIECE_BYTES = 64  # A few words at most, so that the package holds no passage of anyone's abstract.
ENTRIES_FROM_EACH = 8000
EMAIL = re.compile(rb"[\w.+-]+@[\w.-]+")  # Affiliations hold them, and they must not end up in the package.


def sample(location: str) -> list[bytes]:
    with closing(open_engine(location)) as engine, engine.contents() as contents:
        entries = [EMAIL.sub(b"", entry) for entry in contents.stored()]
    return random.Random(0).sample(entries, min(len(entries), ENTRIES_FROM_EACH))


if __name__ == "__main__":
    entries = [entry for location in sys.argv[1:] for entry in sample(location)]
    random.Random(0).shuffle(entries)
    TARGET.write_bytes(zstandard.train_dictionary(DICTIONARY_BYTES, entries, k=PIECE_BYTES, d=8, level=9).as_bytes())
