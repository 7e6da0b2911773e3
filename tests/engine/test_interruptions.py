"""A write that is stopped at any step leaves the index as it was or as it should be, and a rerun finishes it."""

import os
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from picodex.errors import PicodexError
from tests.engine.samples import ids, labels, open_engine
from tests.engine.stand_in import standing_in

if os.name != "posix":
    pytest.skip("these fork, and limit the size of files", allow_module_level=True)

from tests.engine.interrupting import JOBS, begin, commit, rebuild


def state(location):
    engine = open_engine(location)
    if not engine.exists():
        return [], [], None
    engine.verify()
    with engine.snapshot() as snapshot:
        return ids(engine), labels(snapshot.stored()), snapshot.metadata("ledger")


def kinds_of_file(folder):
    """tantivy names its files at random."""
    return sorted(path.suffix for path in folder.rglob("*") if path.is_file())


def test_a_kill_or_a_full_disk_at_each_step(tmp_path):
    program = [sys.executable, "-m", "tests.engine.interrupting", tmp_path]
    done = subprocess.run(program, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert list(tmp_path.glob("commit-*-size-*/generation-1/*.del"))

    for job, run in JOBS.items():
        clean = tmp_path / f"clean-{job}"
        if job != "create":
            shutil.copytree(tmp_path / "before", clean)
        before = state(clean)
        run(clean)
        after = state(clean)
        stopped = list(tmp_path.glob(f"{job}-*"))
        assert len(stopped) > 10
        for folder in stopped:
            left = state(folder)
            assert left in (before, after), folder.name
            run(folder)
            assert state(folder) == after, folder.name
            if left == before:
                assert kinds_of_file(folder) == kinds_of_file(clean), folder.name


def test_any_part_of_a_commits_files_may_be_left_behind(tmp_path):
    begin(before := tmp_path / "before")
    commit(after := shutil.copytree(before, tmp_path / "after"))
    written = [file for file in sorted(after.glob("generation-1/*")) if not (before / file.relative_to(after)).exists()]
    assert ".del" in {file.suffix for file in written}
    rng = random.Random(0)
    for last in written:
        folder = shutil.copytree(before, tmp_path / last.name)
        for file in rng.sample(written, rng.randrange(len(written))):
            shutil.copy(file, folder / "generation-1")
        (folder / last.relative_to(after)).write_bytes(last.read_bytes()[: rng.randrange(last.stat().st_size)])
        assert state(folder) == state(before)
        commit(folder)
        assert state(folder) == state(after)


def test_a_server_that_goes_away_during_a_rebuild(server_location, tmp_path, monkeypatch):
    monkeypatch.setenv("PICODEX_RETRY_SECONDS", "0")
    begin(server_location)
    rebuild(clean := tmp_path / "clean")
    before, after = state(server_location), state(clean)
    with standing_in() as server:
        answer, allowed, rng = server.answer, 0, random.Random(0)
        server.answer = lambda request: answer(request) if len(server.requests) <= allowed else (503, {})
        while state(server_location) == before:
            server.requests.clear()
            allowed += rng.randint(4, 12)
            with suppress(PicodexError):
                rebuild(server.address_of(server_location))
        assert allowed > 20
        assert state(server_location) == after
        server.answer = answer
        rebuild(server.address_of(server_location))
    assert state(server_location) == after
