import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

pytest_plugins = ["tests.locations"]

ROOT = Path(__file__).parent.parent
RELEASE = "3d78571"


@pytest.fixture(scope="session")
def corpora():
    """The folder of real records and labels, which are other people's and so lie outside the project."""
    folder = Path(os.environ.get("PICODEX_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set PICODEX_DATA to the folder of real corpora")
    return folder


@pytest.fixture(scope="session")
def run():
    """Run the installed command, and fail on a traceback whatever the exit code."""

    def run(*arguments, **options):
        command = [Path(sys.executable).with_name("picodex"), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """Runs Python inside the release."""
    packed = subprocess.run(["git", "archive", RELEASE, "picodex", "tests"], cwd=ROOT, capture_output=True, check=False)
    if packed.returncode:
        pytest.skip("this needs the project's git history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        archive.extractall(folder, filter="data")

    def run(*arguments):
        program = [sys.executable, "-P", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(folder)}
        return subprocess.run(program, env=environment, capture_output=True, text=True, check=False)

    return run
