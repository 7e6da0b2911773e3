"""Records by their citations, for telling them apart."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from picodex.commands.render.terminal import say

if TYPE_CHECKING:
    from picodex.api.duplicates import Cited


def show_citations(heading: str, records: Iterable["Cited"], notes: Iterable[str] = ()) -> None:
    lines = [heading]
    for record in records:
        given = ", ".join(record.sources) + (f", given {record.times:,} times" if record.times > 1 else "")
        lines += (f"  {record.id} ({given}): {record.title}", f"      {record.citation}")
    say("\n".join(filter(str.strip, (*lines, *notes))) + "\n")
