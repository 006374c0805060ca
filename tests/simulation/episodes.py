"""One episode: a workload under faults, a calm in which the cluster must catch up, and then the invariants.

`python -m tests.simulation.episodes SEED` prints an episode's trace.
"""

import sys
from collections import Counter
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from hebbflow.recall.listing import rows_of
from hebbflow.runners.workers import UPGRADE_SECONDS
from hebbflow.runners.workers.lag import committed_progress
from hebbflow.runners.workers.stage import REST_SECONDS
from hebbflow_schemas.names import owner_of
from hebbflow_schemas.records import Said
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import SECOND
from tests.proof.oracles import plain_digest
from tests.proof.simulation import USERS
from tests.simulation.cluster import PARTITIONS, Cluster, Failed
from tests.simulation.workload import Workload, words_in

ACTS = 40
MOST_CALM_ROUNDS = 300


def play(seed, trace=None):
    """Returns the count of each kind of fault. All that happens is added to `trace`."""
    with pytest.MonkeyPatch.context() as patch:
        cluster = Cluster(seed, Path("unused"), patch)
        workload = Workload(cluster)
        cluster.trace = [] if trace is None else trace
        try:
            with closing(cluster.graph):
                cluster.outsiders = {workload.act: 7, workload.operate: 0.25}
                while workload.acts < ACTS:
                    cluster.step()
                _calm(cluster, workload)
                _check(cluster, workload)
        except (Exception, Failed) as caught:
            error = caught.args[0] if isinstance(caught, Failed) else caught
            error.add_note(f"Repeat with `python -m tests.simulation.episodes {seed}`.")
            raise error from None
    return cluster.faults.counts


def _calm(cluster, workload):
    """Faults stop, the upgrade and the rebuild are finished, and no healthy worker is started again."""
    cluster.faults.rate, cluster.outsiders = 0, {}
    cluster.trace.append("calm")
    for process in list(cluster.processes.values()):
        if process.release != cluster.newest:
            cluster.upgrade(process)
    _catch_up(cluster)
    if len(cluster.processes["operator"].runtime.catalog.generations) > 1:
        workload.operate()
    cluster.now += (UPGRADE_SECONDS + 1) * SECOND
    _catch_up(cluster)


def _catch_up(cluster):
    before, still = None, 0
    for _ in range(MOST_CALM_ROUNDS):
        cluster.now += round((REST_SECONDS + 3) * SECOND)
        cluster.run_everything()
        progress = committed_progress(cluster.broker, cluster.settings)
        done = progress == before and all(position == end for position, end in progress.values())
        before, still = progress, still + 1 if done else 0
        if still == 2:
            return
    raise AssertionError(f"the workers never catch up: {cluster.bugs[:1]}")


def _check(cluster, workload):
    assert not cluster.bugs, f"an error was logged: {cluster.bugs[0]}"
    replica = cluster.processes["replica"]
    runtime, memory = replica.runtime, replica.memory
    wanted = Counter((*key, turn["text"]) for key, turn in workload.turns.present.items())
    rows = [row for user in USERS for row in _rows(runtime, user) if isinstance(row, MemoryRow)]
    held = Counter((row.user_id, row.id, row.text) for row in rows if row.kind == "turn")
    assert not wanted - held, f"acknowledged turns are missing: {list(wanted - held)}"
    assert not held - wanted, f"turns are doubled, or were forgotten: {list(held - wanted)}"

    digests = {user: memory.digest(user) for user in USERS}
    assert digests == _replayed(runtime), "the live digests differ from a replay"
    cluster.broker.compact()
    assert digests == _replayed(runtime), "the live digests differ from a replay after compaction"

    bodies = [entry.record.body for p in range(PARTITIONS) for entry in _entries(runtime, p) if entry.record]
    journalled = Counter((said.user_id, said.id, said.text) for said in bodies if isinstance(said, Said))
    assert journalled == wanted, f"the journal keeps turns that do not count: {list(journalled - wanted)}"
    left = words_in(repr([rows, bodies])) - words_in(repr(list(wanted)))
    assert not left, f"forgotten words are still stored: {left}"
    assert not any(map(runtime.generations.lingers, runtime.catalog.dropped)), "a dropped generation has rows"
    assert not (findings := memory.verify().findings), f"verify finds {findings}"
    assert not list(memory.dead_letters()), "good input became a dead letter"
    journal = repr([_entries(runtime, partition) for partition in range(PARTITIONS)])
    cluster.trace.append(f"{digests} {sha256(journal.encode()).hexdigest()}")


def _rows(runtime, user):
    return rows_of(runtime.stores(owner := owner_of("default", user)).graph, owner)


def _entries(runtime, partition):
    return list(runtime.journal.entries(partition, 0, runtime.journal.log.end(partition)))


def _replayed(runtime):
    homes = {user: runtime.stores(owner_of("default", user)) for user in USERS}
    return {
        user: plain_digest(_entries(runtime, home.partition), home.rules, owner_of("default", user))
        for user, home in homes.items()
    }


if __name__ == "__main__":
    lines = []
    try:
        play(int(sys.argv[1]), lines)
    finally:
        print("\n".join(lines))
