"""Requests generated from the OpenAPI description: none may fail in the server, and the answers must fit it."""

import subprocess
import sys
from pathlib import Path


def test_schemathesis_finds_no_fault(site, tmp_path):
    options = {
        "--checks": "not_a_server_error,content_type_conformance,response_schema_conformance",
        "--phases": "examples,fuzzing",
        "--max-examples": "10",
        "--seed": "1",
        "--request-timeout": "120",
        "--suppress-health-check": "all",
    }
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site}api/openapi.json"]
    command += [f"{name}={value}" for name, value in options.items()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "nresolvable" not in done.stdout
