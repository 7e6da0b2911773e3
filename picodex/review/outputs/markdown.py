"""Markdown in which people's text stays text."""

import re
from collections.abc import Iterable, Sequence


def text(plain: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#~$&!]", r"\\\g<0>", " ".join(plain.split()))


def code(plain: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", plain))])
    return f"{fence}text\n{plain}\n{fence}"


def bullets(items: Iterable[str], otherwise: str = "") -> str:
    return "\n".join(f"- {text(item)}" for item in items) or otherwise


def table(heads: Sequence[str], rows: Iterable[Sequence[int | str]]) -> str:
    cells = ([f"{cell:,}" if isinstance(cell, int) else text(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *cells))
