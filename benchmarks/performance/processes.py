"""Time a command, and watch the memory of all its processes."""

import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

PICODEX = Path(sys.executable).with_name("picodex")


@contextmanager
def watching(pid):
    """Gives the peaks so far, in MB. Only "resident" counts mapped files, which the system can take back."""
    peaks, done = dict.fromkeys(("own", "main", "workers", "resident"), 0), threading.Event()

    def watch():
        while not done.wait(0.2):
            with suppress(psutil.Error):
                root = psutil.Process(pid)
                sizes = [process.memory_info() for process in (root, *root.children())]
                main, *workers = (size.rss - size.shared for size in sizes)
                now = main + sum(workers), main, sum(workers), sum(size.rss for size in sizes)
                peaks.update(
                    {name: max(peak, size / 1e6) for (name, peak), size in zip(peaks.items(), now, strict=True)}
                )

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()


def run(*arguments):
    """Seconds and peak memory of `picodex ARGUMENTS`."""
    command, start = [PICODEX, *map(str, arguments)], time.perf_counter()
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process,
        watching(process.pid) as peaks,
    ):
        said = process.communicate()[1]
    if process.returncode:
        raise RuntimeError(f"{command} exited with {process.returncode}: {said}")
    return {"seconds": time.perf_counter() - start, **peaks}


@contextmanager
def serving(index, *options):
    """The address of a new `picodex serve`."""
    command = [PICODEX, "serve", "--port", "0", "--time-limit", "600", "--index", index, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = server.stderr.readline()
            yield (re.search(r"http://127\.0\.0\.1:\d+", said) or sys.exit(said))[0]
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()


def script(name, data):
    """What another benchmark prints."""
    command = [sys.executable, Path(__file__).parent.parent / name, "--data", data]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
