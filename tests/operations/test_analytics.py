"""Telemetry, and the value report that is read from it."""

import asyncio
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hebbflow import AsyncMemory, InvalidInput, Memory
from hebbflow.api.http.keys import KeyFile
from hebbflow.settings import TelemetrySettings
from hebbflow.telemetry import Telemetry, Usage
from hebbflow.telemetry import report as reporting
from hebbflow_schemas.analytics import Analytics, RateCard
from hebbflow_schemas.errors import Forbidden, Misconfigured
from hebbflow_schemas.times import DAY, HOUR, moment_of
from tests.serving import eventually
from tests.stand_ins.openai import OpenAIStandIn

MONDAY = 20_094 * DAY  # 2025-01-06


def usage(**fields):
    usual = {"at": MONDAY, "tenant": "default", "operation": "recall", "interface": "http", "outcome": "ok"}
    return Usage(**usual | {"micros": 1000} | fields)


def replica_writes(folder, *events, **settings):
    telemetry = Telemetry(folder, TelemetrySettings(**settings))
    for event in events:
        telemetry.record(event)
    telemetry.close()


def report(folder, rates=None, **request):
    return reporting.report(folder, Analytics(**request), rates or RateCard())


def test_the_report_covers_every_replica_by_operation_interface_and_day(tmp_path):
    replica_writes(tmp_path, *(usage(micros=n * 1000, hits=2 * (n > 25), tokens=10) for n in range(1, 101)))
    replica_writes(
        tmp_path,
        usage(operation="feedback", interface="mcp", used=30, at=MONDAY + DAY),
        usage(outcome="Unavailable", interface="cli", at=MONDAY + DAY),
    )
    found = report(tmp_path)
    http, total = found.by_interface["http"], found.total
    assert (http.p50_ms, http.p95_ms, http.p99_ms) == (50, 95, 99)
    assert (total.calls, total.errors, total.tokens, total.hit_rate, total.use_rate) == (
        102,
        1,
        1000,
        0.75,
        0.2,
    )
    assert {name: f.calls for name, f in found.by_operation.items()} == {"feedback": 1, "recall": 101}
    assert {day: f.calls for day, f in found.by_day.items()} == {"2025-01-06": 100, "2025-01-07": 2}


def test_without_feedback_the_use_rate_is_unknown_rather_than_zero(tmp_path):
    replica_writes(tmp_path, usage(hits=5))
    assert report(tmp_path).total.use_rate is None


def test_a_span_includes_its_start_and_not_its_end(tmp_path):
    replica_writes(tmp_path, *(usage(at=MONDAY + n * DAY) for n in range(3)))
    found = report(tmp_path, since=moment_of(MONDAY + DAY), until=moment_of(MONDAY + 2 * DAY))
    assert list(found.by_day) == ["2025-01-07"]


def test_the_estimate_follows_the_rate_card(tmp_path):
    replica_writes(tmp_path, usage(micros=2 * HOUR, model_calls=3))
    rates = RateCard(
        dollars_per_hour=1, watts=500, dollars_per_kwh=0.25, co2_grams_per_kwh=400, dollars_per_model_call=10
    )
    found = report(tmp_path, rates)
    assert dict(found.total.estimate) == pytest.approx({"dollars": 32.25, "joules": 3.6e6, "co2_grams": 400})
    assert "estimate" in found.note


@pytest.mark.parametrize("damage", [b'{"at":17361', b"\0\0\0\0\n", b"[]\n{}\n", b'{"at":"x"}\n', b"\xff\xfe"])
def test_a_damaged_line_costs_no_other(tmp_path, damage):
    replica_writes(tmp_path, usage(), usage())
    with next(tmp_path.glob("*.jsonl")).open("ab") as file:
        file.write(damage)
    (tmp_path / "empty.jsonl").touch()
    assert report(tmp_path).total.calls == 2


def test_a_file_rotated_away_during_a_report_is_left_out(tmp_path, monkeypatch):
    replica_writes(tmp_path, usage())
    replica_writes(tmp_path, usage())
    files_in = reporting._files_in

    def list_then_rotate(folder):
        listed = files_in(folder)
        replica_writes(folder, usage())
        min(listed).unlink()
        return listed

    monkeypatch.setattr(reporting, "_files_in", list_then_rotate)
    assert report(tmp_path).total.calls == 1


@pytest.mark.parametrize("name", ["a[1]", "it's", "tenant=other", "a*"])
def test_a_folders_name_is_only_a_name(tmp_path, name):
    replica_writes(tmp_path / name, usage())
    assert report(tmp_path / name).total.calls == 1


def test_many_readers_work_beside_a_live_writer(tmp_path):
    telemetry, done = Telemetry(tmp_path, TelemetrySettings()), threading.Event()

    def write():
        for _ in range(200):
            telemetry.record(usage(hits=1))
        telemetry.flush()

    def keep_writing():
        while not done.wait(0.02):
            write()

    write()
    with ThreadPoolExecutor(5) as pool:
        writer = pool.submit(keep_writing)
        try:
            totals = list(pool.map(lambda _: report(tmp_path).total, range(16)))
        finally:
            done.set()
        writer.result()
    telemetry.close()
    assert all(total.calls == total.shown > 0 for total in totals)


def test_the_files_stay_within_their_bound(tmp_path):
    telemetry = Telemetry(tmp_path, TelemetrySettings(megabytes=1))
    for n in range(30_000):
        telemetry.record(usage(at=MONDAY + n))
        if n % 10 == 0:
            telemetry.flush()
    telemetry.close()
    assert 2**19 < sum(file.stat().st_size for file in tmp_path.iterdir()) <= 2**20 + 2000
    assert report(tmp_path).last == moment_of(MONDAY + n)


def test_telemetry_that_is_off_or_cannot_be_written_costs_no_call(tmp_path):
    replica_writes(tmp_path / "off", usage(), enabled=False)
    (tmp_path / "file").touch()
    replica_writes(tmp_path / "file" / "telemetry", usage())
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
    assert report(tmp_path / "off").total.calls == 0


def test_calls_are_counted_without_their_users_or_text(folder):
    async def use():
        model = {"url": endpoint.url}
        async with AsyncMemory(folder, model=model, rates={"dollars_per_model_call": 2}) as memory:
            turn_id = await memory.add("anastasia", "I moved to Lisbon.")
            recalled = await memory.recall("anastasia", "Did I move to Lisbon?")
            await memory.feedback("anastasia", [turn_id])
            reply = await memory.chat("anastasia", "Hello")
            return recalled, reply, (await memory.analytics()).total

    with OpenAIStandIn(lambda body: "Hello.") as endpoint:
        recalled, reply, total = asyncio.run(use())
    assert (total.calls, total.turns, total.hit_rate, total.use_rate, total.model_calls) == (4, 1, 1, 1, 1)
    assert total.tokens == recalled.tokens + reply.prompt.tokens
    assert total.estimate.dollars > 2
    written = "".join(file.read_text() for file in (folder / "telemetry").iterdir())
    assert "anastasia" not in written
    assert "Lisbon" not in written


def test_a_wrong_span_or_rate_is_refused_by_name(memory, tmp_path):
    with pytest.raises(InvalidInput, match="since"):
        memory.analytics("2025-02-01T00:00:00Z", "2025-01-01T00:00:00Z")
    with pytest.raises(Misconfigured, match="watts"):
        Memory(tmp_path / "other", rates={"watts": -1})


def test_a_key_sees_its_own_tenant_and_the_cli_reads_a_folder_that_is_being_served(serve, tmp_path, folder):
    keys = KeyFile(path := tmp_path / "keys.json")
    admin, reader = (keys.create(right, "acme", {right}, None, 1000) for right in ("admin", "read"))
    operator = keys.create("operator", None, {"write", "admin", "operate"}, None, 1000)
    api = serve(
        HEBBFLOW_DATA=str(folder), HEBBFLOW_SERVER__KEYS_FILE=str(path), HEBBFLOW_SCHEDULE__IDLE_SECONDS="0"
    )
    with Memory(api.url, api_key=operator) as everyone, Memory(api.url, api_key=admin) as acme:
        for tenant in ("acme", "rival", "rival"):
            everyone.add("ana", "I moved to Lisbon.", tenant=tenant)
        eventually(lambda: "scheduler" in acme.analytics().by_interface)
        assert "scheduler" not in everyone.analytics(tenant="nobody").by_interface
        assert acme.analytics().by_operation["turns"].calls == 1
        assert everyone.analytics(all_tenants=True).by_operation["turns"].calls == 3
        for asked in ({"all_tenants": True}, {"tenant": "rival"}):
            with pytest.raises(Forbidden):
                acme.analytics(**asked)
    with Memory(api.url, api_key=reader) as memory, pytest.raises(Forbidden):
        memory.analytics()

    command = [sys.executable, "-m", "hebbflow", "analytics", "--data", folder, "--tenant", "rival"]
    assert json.loads(subprocess.check_output([*command, "--json"]))["by_operation"]["turns"]["calls"] == 2
    assert "estimates" in subprocess.check_output(command, text=True)
