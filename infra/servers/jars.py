"""Each server's jars, resolved by Maven into a cache outside the tree."""

import fcntl
import hashlib
import os
import shutil
from pathlib import Path

from infra.servers.java import require_tools
from infra.servers.server import run_step

_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def class_path(server: str) -> str:
    """The class path that `<server>.pom.xml` describes, downloaded on first use."""
    require_tools()
    pom = Path(__file__).with_name(f"{server}.pom.xml")
    jars = _cache() / f"{server}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:16]}"
    if not jars.is_dir():
        jars.parent.mkdir(parents=True, exist_ok=True)
        # One lock for all servers, because Maven's own repository is not safe for two writers.
        with (jars.parent / "maven.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not jars.is_dir():
                _resolve(pom, jars)
    return str(jars / "*")


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "hebbflow"


def _resolve(pom: Path, jars: Path) -> None:
    """The folder gets its name last, so an interrupted download is never taken for a whole one."""
    partial = jars.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    options = ["-DincludeScope=runtime", "-Dmdep.prependGroupId=true", f"-DoutputDirectory={partial}"]
    run_step(f"fetch the jars of {pom.name}", ["mvn", "-B", "-q", "-f", str(pom), _COPY_JARS, *options])
    partial.rename(jars)
