import json

from hebbflow_schemas.names import owner_of


def entries(site):
    return [json.loads(line) for line in site.audit_file.read_text().splitlines()]


def test_erasures_and_an_administrators_reads_are_audited_without_ids_or_text(site):
    bot, admin = site.key("read", "write"), site.key("read", "admin")
    ana = {"user_id": "private-user"}
    site.ok(bot, "turns", turns=[ana | {"turn_id": "private-turn", "text": "private text"}])
    for key in (bot, admin):
        site.ok(key, "recall", **ana, question="private question")
    site.ok(admin, "export")
    site.ok(bot, "forget", **ana, memory_id="private-turn")
    site.ok(admin, "erase", **ana)
    owner = owner_of("acme", "private-user")
    assert [
        (entry["key"], entry["operation"], entry["tenant"], entry["owner"]) for entry in entries(site)
    ] == [
        ("key-2", "recall", "acme", owner),
        ("key-2", "export", "acme", None),
        ("key-1", "forget", "acme", owner),
        ("key-2", "erase", "acme", owner),
    ]
    assert "private" not in site.audit_file.read_text() and admin not in site.audit_file.read_text()


def test_what_cannot_be_audited_is_not_done(site):
    site.ok(site.operator, "turns", turns=[{"user_id": "ana", "text": "Still here."}])
    site.audit_file.mkdir()
    assert site.post(site.operator, "erase", user_id="ana").status_code == 503
    site.audit_file.rmdir()
    assert site.ok(site.operator, "memories", user_id="ana")["memories"]


def test_the_audit_log_is_bounded(site, monkeypatch):
    monkeypatch.setattr("hebbflow.api.http.access.AUDIT_FILE_BYTES", 1)
    monkeypatch.setattr("hebbflow.api.http.access.AUDIT_FILES", 2)
    for tenant in "abcde":
        site.ok(site.operator, "users", tenant=tenant)
    files = sorted(site.audit_file.parent.glob("audit.jsonl*"))
    assert [json.loads(file.read_text())["tenant"] for file in files] == ["e", "d", "c"]
