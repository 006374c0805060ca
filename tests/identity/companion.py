"""What the identity tests share: a calendar, and ways to damage a data folder's stores."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from hebbflow_schemas.names import owner_of
from hebbflow_schemas.queries import Write, under

MONDAY = datetime(2021, 3, 1, 9, tzinfo=UTC)
ANA = owner_of("default", "ana")


def day(number, **more):
    return MONDAY + timedelta(days=number, **more)


def text_of(prompt):
    return "\n".join(message["content"] for message in prompt.messages)


def rows(runtime, table, **fields):
    found = runtime.stores(ANA).graph.scan(under(table, "key", ANA))
    return [row for row in found if all(getattr(row, name) == value for name, value in fields.items())]


def write(runtime, row, *, delete=False, **changes):
    """Change the graph behind the journal's back."""
    with runtime.exclusively():
        graph = runtime.stores(ANA).graph
        offset = graph.watermark().offset
        graph.commit([Write(replace(row, **changes), delete)], offset, offset)


def rewrite_journal(runtime, old, new):
    """Change bytes in every record that has them. With None, remove the record."""
    with runtime.journal.log._database.writing() as db:
        found = db.execute("SELECT key, value FROM journal WHERE instr(value, ?)", (old,)).fetchall()
        for key, value in found:
            db.execute("UPDATE journal SET value = ? WHERE key = ?", (new and value.replace(old, new), key))
    assert found


def without_recall_id(prompt):
    """Each call has an id of its own, so prompts are compared without it."""
    return prompt.model_copy(update={"recall_id": None})
