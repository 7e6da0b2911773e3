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


def _rate(progress: "Progress", seconds: float) -> str:
    rate = f"{progress.records:,} records, {progress.records / max(seconds, 0.001):,.0f} a second"
    if not progress.share:
        return rate
    return f"{rate}, {timedelta(seconds=round(seconds * max(1 / progress.share - 1, 0)))} left"


@contextmanager
def showing_progress(quiet: bool = False) -> Iterator[Listeners]:
    """The functions to give a run for its progress and its warnings."""
    start = last = time.monotonic()
    if quiet or not sys.stderr.isatty():

        def line(progress: "Progress") -> None:
            nonlocal last
            if not quiet and time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                warn(f"{progress.step}: {_rate(progress, last - start)}")

        yield line, warn
        return

    import rich.progress

    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(bar_width=20),
        rich.progress.TextColumn("{task.fields[rate]}", markup=False),
    )
    with rich.progress.Progress(*columns, console=console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=None, rate="")

        def update(progress: "Progress") -> None:
            total, rate = None if progress.share is None else 1, _rate(progress, time.monotonic() - start)
            bar.update(
                task, description=printable(progress.step)[:40], total=total, completed=progress.share, rate=rate
            )

        yield update, lambda message: bar.console.print(printable(message), soft_wrap=True)
