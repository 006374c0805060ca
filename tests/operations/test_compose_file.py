"""What can be checked of the compose file, the image and the workflow without a Docker engine."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from hebbflow.settings import load_settings
from tests.servers import needs

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "infra/image/Dockerfile").read_text()
SECRETS = re.findall(r"^(\w+)=$", (ROOT / ".env.example").read_text(), re.M)

STAND_IN_DOCKER = """#!/bin/sh
case "$*" in
*"keys list") cat keys 2>/dev/null || true ;;
*"keys create"*) echo operator >>keys; echo hbf_new ;;
*) echo "chatter of $*" ;;
esac
"""


def program(name):
    needs(None if shutil.which(name) else f"{name} is not installed; conda-forge has it")
    return name


@pytest.fixture
def checkout(tmp_path):
    for name in ("docker-compose.yml", ".env.example", "infra/image/first-start"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


def first_start(checkout):
    """Runs the script, with a stand-in for `docker`."""
    (docker := checkout / "docker").write_text(STAND_IN_DOCKER)
    docker.chmod(0o755)
    environment = {"PATH": f"{checkout}{os.pathsep}{os.defpath}"}
    script = checkout / "infra/image/first-start"
    return subprocess.run([script], env=environment, capture_output=True, text=True, check=True).stdout


def compose_config(checkout):
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=False)


@pytest.fixture
def services(checkout):
    first_start(checkout)
    done = compose_config(checkout)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_first_start_makes_secrets_and_a_key_once(checkout):
    assert first_start(checkout) == "hbf_new\n"
    made = (checkout / ".env").read_text()
    assert len(set(re.findall(r"=([0-9a-f]{64})$", made, re.M))) == len(SECRETS) == 4
    assert (checkout / ".env").stat().st_mode & 0o077 == 0
    assert first_start(checkout) == ""
    assert (checkout / ".env").read_text() == made


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(checkout, secret):
    (checkout / ".env").write_text("".join(f"{name}={'x' * 32 * (name != secret)}\n" for name in SECRETS))
    done = compose_config(checkout)
    assert done.returncode != 0
    assert secret in done.stderr


def test_every_service_is_pinned_checked_and_only_on_loopback(services):
    assert set(services) == {"api", "worker", "kafka", "neo4j", "qdrant", "prometheus", "grafana"}
    for name, service in services.items():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+", service["image"]), name
        assert service["healthcheck"]["test"], name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ())), name
        assert any(volume["type"] == "volume" for volume in service["volumes"]), name


def test_the_images_are_the_versions_that_the_tests_run(services):
    for name in ("kafka", "neo4j"):
        version = re.search(r":([\d.]+)", services[name]["image"])[1]
        assert f"<version>{version}</version>" in (ROOT / f"infra/servers/{name}.pom.xml").read_text()


def test_every_mounted_folder_is_in_the_repository(services, checkout):
    mounts = [v["source"] for service in services.values() for v in service["volumes"] if v["type"] == "bind"]
    assert mounts
    assert all((ROOT / Path(mount).relative_to(checkout)).is_dir() for mount in mounts)


@pytest.mark.parametrize("name", ["api", "worker"])
def test_a_containers_variables_are_valid_settings(services, name, monkeypatch):
    in_image = dict(re.findall(r"(HEBBFLOW_\w+)=(\S+)", DOCKERFILE))
    for variable, value in (in_image | services[name]["environment"]).items():
        monkeypatch.setenv(variable, value)
    settings = load_settings()
    volumes = {Path(volume["target"]): volume["source"] for volume in services[name]["volumes"]}
    assert volumes[settings.telemetry.folder] == "telemetry"
    assert settings.server.keys_file.parent in volumes
    assert f"port: {settings.server.metrics_port}" in (ROOT / "infra/prometheus/prometheus.yml").read_text()


def test_the_image_runs_as_a_user_and_is_built_only_from_what_it_needs():
    assert int(re.findall(r"^USER (\d+)$", DOCKERFILE, re.M)[-1]) > 0
    copied = {name for line in re.findall(r"^COPY (\w.*) \S+$", DOCKERFILE, re.M) for name in line.split()}
    assert copied == set(re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.M))
    assert [name for name in copied if not (ROOT / name).exists()] == []


def test_the_workflows_pass_actionlint():
    command = [program("actionlint"), *(ROOT / ".github/workflows").glob("*.yml")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
