"""The installed command, with the bundled model and real worker processes."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from picodex.engine import open_engine
from tests.indexer.library import article, index, jsonl, live, pubmed, ris
from tests.indexer.services import serving

# No `__main__` guard, as in a user's script. Every batch is committed, so that the kill comes between two commits.
SCRIPT = """
import sys, time
from picodex.api.indexing import Setup, index
from picodex.indexer.workers import pipeline

def stall(progress):
    if progress.records > 300:
        print("stalled", flush=True)
        time.sleep(600)

pipeline._COMMIT_SECONDS = 0
index(sys.argv[1], sys.argv[2], Setup(workers=2, on_progress=stall))
"""


def imported(run, *arguments):
    done = run(*arguments, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers through /proc")
def test_after_a_kill_the_workers_end_and_a_rerun_completes(run, folder, tmp_path):
    path = jsonl(tmp_path / "a.jsonl", *({"id": str(n), "title": f"Asthma trial {n}"} for n in range(520)))
    (script := tmp_path / "script.py").write_text(SCRIPT)
    with subprocess.Popen([sys.executable, script, path, folder], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "stalled\n"
            workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            assert run("index", path, "--index", folder).returncode == 75
        finally:
            process.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 300
    while any(map(is_running, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert (len(workers), any(map(is_running, workers))) == (2, False)

    covered = json.loads(run("status", "--format", "json", "--index", folder).stdout)
    assert (covered["records"], covered["unfinished_files"]) == (256, ["a.jsonl"])
    done = run("index", path, "--index", folder, "--workers", 1)
    assert (
        done.stdout
        == "read 520, added 264, updated 0, unchanged 256, merged 0, deleted 0, rejected 0; records in the index 520\n"
    )
    assert all("D001249" in entry.annotation.mentions for entry in live(folder).values())


def test_nothing_new_loads_no_model_and_status_not_even_numpy(run, folder, tmp_path):
    index(folder, path := jsonl(tmp_path / "a.jsonl", {"id": "a", "title": "A trial"}))
    assert imported(run, "index", path, "--index", folder).isdisjoint({"torch", "faiss", "requests"})
    assert imported(run, "status", "--index", folder).isdisjoint({"numpy", "rich", "requests"})


def test_exit_codes_and_the_summary(run, folder, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"id": "a", "title": "A trial", "year": 1999}\n{broken\n')
    index(folder, path)
    done = run("index", path, "--index", folder, "--format", "json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["rejected"], summary["unchanged"]) == (3, 1, 1)
    assert "line 2" in done.stderr
    assert "line 2" in Path(summary["rejects_file"]).read_text()

    (tmp_path / "empty.ris").touch()
    done = run("index", tmp_path / "empty.ris", "--index", folder)
    assert (done.returncode, done.stderr) == (1, f"Error: {tmp_path / 'empty.ris'} is empty.\n")
    assert run("index", "--index", folder).returncode == 2
    done = run("status", "--max-age", 30, "--index", folder)
    assert (done.returncode, "a.jsonl (1999-12-31)" in done.stderr) == (1, True)


def test_a_folder_that_is_no_index_is_left_alone(run, tmp_path, tmp_path_factory):
    path = jsonl(tmp_path / "a.jsonl", {"id": "a", "title": "A trial"})
    elsewhere = jsonl(tmp_path_factory.mktemp("input") / "b.jsonl", {"id": "b", "title": "A trial"})
    assert run("index", elsewhere, "--index", tmp_path).returncode == 1
    assert run("remove", "a", "--index", tmp_path / "none").returncode == 1
    assert list(tmp_path.iterdir()) == [path]
    assert not open_engine(tmp_path / "none").exists()


def test_duplicates_are_shown_as_text(run, folder, tmp_path):
    title = "Inhaled [bold]placebo[/bold] for invented asthma in adults"
    papers = pubmed(tmp_path / "p.xml", article(5, title, doi="10.1000/a"))
    index(folder, papers, ris(tmp_path / "a.ris", {"TI": title, "DO": "10.1000/a"}))
    assert f"5 (PubMed): {title}" in run("duplicates", "list", "--index", folder).stdout
    assert "merged with another copy: 1\n" in run("duplicates", "counts", "--index", folder).stdout


def test_sync_reports_a_mirror_without_files(run, folder):
    with serving() as services:
        mirror = services.url.replace("//", "//user:invented@")
        done = run("sync", "pubmed", "--everything", "--base-url", mirror, "--index", folder)
    (error,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert error == f"Error: {services.url}/baseline/ lists no PubMed files; check the base URL, or try later."


FULL_DISK = """
import resource, sys
from picodex.errors import PicodexError
from tests.indexer.library import index

resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    index(sys.argv[1], sys.argv[2])
except PicodexError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="a limit on file size stands in for a full disk")
def test_after_a_full_disk_the_index_answers_and_a_rerun_completes(folder, tmp_path):
    index(folder, jsonl(tmp_path / "a.jsonl", {"id": "a", "title": "A trial"}))
    path = jsonl(tmp_path / "b.jsonl", *({"id": str(n), "title": f"Trial {n**9}"} for n in range(300)))
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-B", "-c", FULL_DISK, folder, path], capture_output=True, text=True, cwd=root
    )
    assert (str(folder) in done.stdout, done.stderr, list(live(folder))) == (True, "", ["a"])
    assert index(folder, path).records == 301
