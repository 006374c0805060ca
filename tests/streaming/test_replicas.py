"""Replicas share nothing but the journal and the stores."""

from hebbflow_schemas.names import owner_of
from hebbflow_schemas.queries import under
from hebbflow_schemas.rows import MemoryRow, Trace
from tests.proof.story import turns


def test_feedback_that_reaches_another_replica_teaches_all_that_it_would_have(twin):
    world = twin()
    worker, asked, other = world.worker(), world.replica(), world.replica()
    world.produce("turns", *turns("ana"), *turns("ben"))
    world.drain(worker)

    def taught(user, replica):
        found = asked.recall(user, "Who bought the kayak, and how was the harbour?")
        replica.feedback(user, ["t2"], recall_id=found.recall_id)
        world.drain(worker)
        owner = owner_of("default", user)
        graph = worker.runtime.stores(owner).graph
        rows = {row.ref: row for row in graph.scan(under(MemoryRow, "key", owner))}
        traces = graph.scan(under(Trace, "key", owner))
        return {
            "cued": [row.text for row in rows.values() if row.cues],
            "used": [rows[trace.ref].text for trace in traces if trace.used],
            "passed over": sorted(rows[trace.ref].text for trace in traces if trace.passed_over),
        }

    elsewhere = taught("ana", other)
    assert all(elsewhere.values())
    assert elsewhere == taught("ben", asked)
