"""A key without the right to read gets no stored text. The cases come from the table of operations."""

import pytest

from hebbflow_schemas.operations import OPERATIONS
from tests.access.test_tenants import AT, SECRET, VALUES, body_for

LATER = "2025-03-03T12:00:00Z"


def stock(site, tenant):
    key, ana = site.key("read", "write", tenant=tenant), {"user_id": "ana"}
    said = [f"The treasure is in {SECRET}.", f"I live in {SECRET}.", f"Yesterday I flew to {SECRET}."]
    details = {"speaker": SECRET, "metadata": {"place": SECRET}, "conversation_id": "c1", "timestamp": AT}
    turns = [ana | details | {"turn_id": f"t{n}", "text": text} for n, text in enumerate(said, 1)]
    site.ok(key, "turns", turns=turns)
    promise = site.ok(key, "promise", **ana, text=f"I will sail to {SECRET}.", at=AT)
    return key, VALUES | {"commitment_id": promise["id"], "dry_run": True, "at": LATER}


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_no_route_gives_stored_text_to_a_key_without_read(shared_site, operation):
    site, tenant = shared_site, f"blind-{operation.name}"
    body = body_for(operation, stock(site, tenant)[1]) | {"tenant": tenant}
    answer = site.post(site.key("write", "admin", "operate", tenant=None), operation.name, **body)
    assert SECRET not in answer.text.lower()
    needs_read = operation.right == "read" or operation.name in ("chat", "export", "dead-letters")
    assert (answer.status_code == 403) == needs_read


@pytest.mark.parametrize("name", ["pin", "resolve", "sleep"])
def test_the_same_writes_show_their_text_to_a_key_that_may_read(shared_site, name):
    key, values = stock(shared_site, f"sighted-{name}")
    assert SECRET in str(shared_site.ok(key, name, **body_for(OPERATIONS[name], values)))
