"""Progress on stderr: a bar with rate and time left on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from picodex.commands.render.terminal import console, printable, warn

if TYPE_CHECKING:
    from picodex.api.indexing import Progress

_SECONDS_BETWEEN_LINES = 30

Listeners = tuple[Callable[["Progress"], None], Callable[[str], None]]


def _pace(progress: "Progress", seconds: float) -> str:
    pace = f"{progress.records:,} records, {progress.records / max(seconds, 0.001):,.0f} a second"
    if not progress.share:
        return pace
    return f"{pace}, {timedelta(seconds=round(seconds * max(1 / progress.share - 1, 0)))} left"


@contextmanager
def showing_progress(quiet: bool = False) -> Iterator[Listeners]:
    """The functions to give a run for its progress and its warnings."""
    start = last = time.monotonic()
    if quiet or not sys.stderr.isatty():

        def line(progress: "Progress") -> None:
            nonlocal last
            if not quiet and time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                warn(f"{progress.step}: {_pace(progress, last - start)}")

        yield line, warn
        return

    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=20),
        bars.TextColumn("{task.fields[pace]}", markup=False),
    )
    with bars.Progress(*columns, console=console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=None, pace="")

        def update(progress: "Progress") -> None:
            total, pace = None if progress.share is None else 1, _pace(progress, time.monotonic() - start)
            bar.update(
                task, description=printable(progress.step)[:40], total=total, completed=progress.share, pace=pace
            )

        yield update, lambda message: bar.console.print(printable(message), soft_wrap=True)
