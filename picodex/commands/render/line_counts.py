"""What running a strategy and running a saved search share: their formats and the table of hits."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from picodex.api.export import Destination
    from picodex.api.strategies import LineCount


def destination(format: str | None, output: Path | None, split: bool, strategy: Path | None = None) -> "Destination":
    from picodex.api.export import RECORD_FORMATS, destination

    return destination(format, output, split, default="table", offered=(*RECORD_FORMATS, "json"), inputs=[strategy])


def hits_table(lines: Sequence["LineCount"]) -> list[str]:
    predicted = any(line.gained is not None for line in lines)
    rows = [("Line", "Hits", "Gained", "Search")]
    rows += [(str(line.number), f"{line.count:,}", f"+{line.gained or 0:,}", line.text) for line in lines]
    widths = [max(len(row[column]) for row in rows) for column in range(2 + predicted)]
    return ["  ".join([*map(str.rjust, row, widths), row[-1]]) for row in rows]
