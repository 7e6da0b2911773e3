"""Writes that are killed, or that fail, at each of their steps. Run as a program, with a folder for the results.

Each attempt is made in a forked process, on its own copy of a small index. Python's steps are counted by an audit
hook. tantivy's are reached through a limit on the size of files, which stops the first write that passes it.
"""

import errno
import os
import random
import resource
import shutil
import signal
import sys
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from picodex.errors import PicodexError
from tests.engine.samples import document, open_engine

_FINISHED, _STOPPED = 0, 9
_CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.utime"}


def begin(folder):
    with open_engine(folder).writer() as writer:
        writer.put([document(f"r{n}", n + 1, f"word{n}") for n in range(30)])
        writer.put_metadata("ledger", b"before")
        writer.commit()


def change(writer):
    writer.put([document("r1", 31, deleted=True), *(document(f"n{n}", 32 + n, f"new{n}") for n in range(60))])
    writer.put_metadata("ledger", b"after")
    writer.commit()


def commit(folder):
    with open_engine(folder).writer() as writer:
        change(writer)


def rebuild(folder):
    with open_engine(folder).writer(rebuilding=True) as writer, writer.next_generation() as new:
        change(new)


JOBS = {"create": commit, "commit": commit, "rebuild": rebuild}


def stop_at_step(step, kill):
    steps = count()

    def hook(event, arguments):
        if (event in _CHANGES or (event == "open" and arguments[2] & os.O_CREAT)) and next(steps) == step:
            if kill:
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(hook)
    return lambda: next(steps) <= step


def stop_at_size(size, kill):
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if kill else signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    return lambda: False


def attempt(job, folder, arm):
    """Whether the job ended before the fault that `arm` set was reached."""
    if job != "create":
        shutil.copytree(folder.with_name("before"), folder)
    if not (child := os.fork()):
        was_not_reached = arm()
        with suppress(PicodexError):
            JOBS[job](folder)
        os._exit(_FINISHED if was_not_reached() else _STOPPED)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (_FINISHED, _STOPPED, -signal.SIGKILL, -signal.SIGXFSZ), f"{folder.name} ended with {code}"
    return code == _FINISHED


def main(results):
    import filelock  # noqa: F401  Imported once, not in each process.

    begin(results / "before")
    rng = random.Random(0)
    for kill in (True, False):
        for job in JOBS:
            for step in count():
                if attempt(job, results / f"{job}-{kill}-step-{step}", partial(stop_at_step, step, kill)):
                    break
        for size in (rng.randrange(2**power, 2 ** (power + 1)) for power in range(5, 15)):
            attempt("commit", results / f"commit-{kill}-size-{size}", partial(stop_at_size, size, kill))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
