"""The code of each released format, taken from this repository's history."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import needs

FORMAT_1 = "0a7983e6bb85d5e625f08f93389d30976f683b24"
HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The variable with which a process runs the released code."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(
        ["git", "archive", FORMAT_1], cwd=HERE.parents[1], capture_output=True, check=False
    )
    needs(archive.returncode and f"commit {FORMAT_1[:7]} is not in this clone; run `git fetch --unshallow`")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return {"PYTHONPATH": os.pathsep.join(str(folder / part) for part in ("schemas", "agents", "pipeline"))}


@pytest.fixture(scope="session")
def run():
    """Runs a script of this folder, and gives what it prints."""

    def run(script, *arguments, env=()):
        plain = {name: value for name, value in os.environ.items() if not name.startswith("HEBBFLOW_")}
        command = [sys.executable, HERE / script, *arguments]
        done = subprocess.run(
            command,
            env=plain | {"HEBBFLOW_EMBEDDER": "static", **dict(env)},
            capture_output=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="session")
def written(released, run, tmp_path_factory):
    """A folder and an export that the released code wrote, and what that code saw in them."""
    folder = tmp_path_factory.mktemp("written")
    return folder, run("program.py", folder / "data", folder / "export.jsonl", env=released)
