"""Where records are stored and matched: one protocol and query plan, and an adapter for each engine."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from picodex.engine.fields import Text
    from picodex.engine.protocol import Engine, StoredWords

# A mistyped address is refused, never made as a folder that colleagues cannot see and whose name may hold a password.
# So this also takes one whose two slashes Path has turned into one, and one that lacks its scheme.
_ADDRESS = re.compile(r"(?i)\s*([a-z]{2,}:[/\\]|[^/:]+:[^/\\]+@[\w.:-]+/|([\w.-]+|\[[\w:]+\]):\d{3,5}(/|$))")


def _words_of_entry(entry: bytes, field: Text) -> list[str]:
    from picodex.engine.texts import stored_words  # Few commands need it, and `status` must start quickly.

    return stored_words(entry, field)


def open_engine(location: str | Path, stored_words: StoredWords = _words_of_entry) -> Engine:
    """A folder is the embedded engine; `http(s)://host:port/name` is a server. Nothing is read or created yet.

    `stored_words` is for documents whose texts are not those that `texts.py` works out from their entries.
    """
    if _ADDRESS.match(str(location)):
        from picodex.engine.server.engine import ServerEngine

        return ServerEngine(str(location), stored_words)
    from picodex.engine.embedded.engine import EmbeddedEngine

    return EmbeddedEngine(Path(location), stored_words)
