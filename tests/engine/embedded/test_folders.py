"""The embedded engine among other people's files, and on a disk that fails it."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import tantivy

from picodex.errors import PicodexError
from tests.engine.samples import document, ids, open_engine, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these use POSIX permissions and limits")


def in_another_process(script, folder):
    prelude = "import os, sys\nfrom tests.engine.samples import *\n"
    root = Path(__file__).parents[3]
    return subprocess.run(
        [sys.executable, "-c", prelude + script, folder], capture_output=True, text=True, check=False, cwd=root
    )


def test_another_folder_or_a_file_is_never_written_to(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for path in (tmp_path, tmp_path / "thesis.txt"):
        engine = open_engine(path)
        for attempt in (engine.exists, lambda engine=engine: ids(engine), lambda engine=engine: write(engine, [])):
            with pytest.raises(PicodexError, match="not a picodex index"):
                attempt()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("thesis.txt", "mine")]


def test_a_folder_with_only_the_systems_files_counts_as_empty(tmp_path):
    (tmp_path / "lost+found").mkdir()
    write(open_engine(tmp_path), [document("a")])
    assert ids(open_engine(tmp_path)) == ["a"]


@pytest.fixture
def public_folder():
    """Unlike tmp_path, other users can enter it."""
    mask = os.umask(0o022)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # tantivy may lock it late.
        Path(folder).chmod(0o755)
        yield Path(folder, "index")
    os.umask(mask)


def test_an_index_is_searched_by_someone_who_cannot_write_to_it(public_folder):
    write(open_engine(public_folder), [document("a")])
    for path in (public_folder, *public_folder.rglob("*")):
        path.chmod(path.stat().st_mode & 0o555)
    script = """
import filelock
engine = open_engine(sys.argv[1])
if os.getuid() == 0:  # Permissions do not bind root.
    os.seteuid(65534)
print(ids(engine))
write(engine, [])
"""
    done = in_another_process(script, public_folder)
    assert done.stdout == "['a']\n", done.stderr
    assert f"PicodexError: Cannot write the index at {public_folder}: Permission denied." in done.stderr


def test_a_late_lock_does_not_fail_someone_who_cannot_write(tmp_path, monkeypatch):
    write(open_engine(tmp_path), [document("a")])
    mirrors, open_index, rmdir = [], tantivy.Index.open, os.rmdir

    def open_elsewhere(path):
        if Path(path).is_relative_to(tmp_path):
            raise ValueError("PermissionDenied")
        mirrors.append(Path(path))
        return open_index(path)

    def lock_then_remove(*arguments, **options):
        with suppress(FileNotFoundError):
            (mirrors[-1] / ".tantivy-meta.lock").touch()
        rmdir(*arguments, **options)

    monkeypatch.setattr(tantivy, "Index", SimpleNamespace(open=open_elsewhere))
    monkeypatch.setattr(os, "rmdir", lock_then_remove)
    assert ids(open_engine(tmp_path)) == ["a"]
    assert not mirrors[-1].parent.exists()


def test_a_disk_that_takes_no_more_gives_one_sentence_and_loses_nothing(tmp_path):
    write(open_engine(tmp_path), [document("a", 1, "kept")])
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
write(open_engine(sys.argv[1]), (document("a", 2, features=os.urandom(9000)) for _ in range(30_000)))
"""
    assert "the disk is full" in in_another_process(script, tmp_path).stderr.splitlines()[-1]
    with open_engine(tmp_path).snapshot() as snapshot:
        assert snapshot.get(["a"]) == [document("a", 1, "kept").entry]
    write(open_engine(tmp_path), [document("b", 2)])
    assert ids(open_engine(tmp_path)) == ["a", "b"]
