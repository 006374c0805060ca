"""Moving notices from the outbox to the change feed: at least once, and each time with the same id."""

from contextlib import suppress

from hebbflow.journal.feed import Told
from hebbflow.projection.generations import Generations
from hebbflow.projection.projector import Projector
from hebbflow.projection.purging import is_in_one_place
from hebbflow.stores.graph import Fenced
from hebbflow_agents.fold.admission import QUARANTINE
from hebbflow_agents.fold.notices import ERASURE
from hebbflow_schemas.events import Notification
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.queries import Scan, Write
from hebbflow_schemas.records import Entry
from hebbflow_schemas.rows import Disposal, LedgerRow, Marker, Notice, stamp
from hebbflow_schemas.times import moment_of

PAGE = 1000


def relay(generations: Generations, projector: Projector) -> list[Notice]:
    """Publish all that is ready. Returns the unfinished erasures, at which the feed's progress waits."""
    feed, graph, partition = generations.feed, projector.graph, projector.partition
    watermark = told = graph.watermark().offset
    left: list[Notice] = []
    published = None
    for page in graph.pages(Notice, "key", "", PAGE):
        last, page = len(page) < PAGE, [notice for notice in page if notice.offset < watermark]
        waiting = [n for n in page if n.kind == ERASURE and not _is_complete(generations, projector, n)]
        ready, told = [n for n in page if n not in waiting], min([told, *(n.offset for n in waiting)])
        left += waiting
        # The generation before this one may have published some.
        if new := [notice for notice in ready if notice.offset >= feed.told(partition)]:
            published = told if last else min(told, new[-1].offset)
            feed.publish(partition, list(map(_told, new)), published)
        for notice in (notice for notice in ready if notice.kind == ERASURE):
            if (erased := graph.get(Marker, notice.owner + "user")) and erased.at == notice.at:
                feed.erase(notice.owner, notice.at)
        if ready:
            with suppress(Fenced):  # they are published again, unless the feed's progress has passed them
                graph.commit([Write(notice, delete=True) for notice in ready], watermark, watermark)
    if published != told:
        feed.publish(partition, [], told)
    return left


def _is_complete(generations: Generations, home: Projector, erasure: Notice) -> bool:
    """A person's turns in group chats can be in any partition, so their erasure waits for all of them."""
    reaches = generations.partitions if erasure.everywhere else [home.partition]
    if not is_in_one_place(generations.catalog):
        return False
    for other in map(generations.writing, reaches):
        folded = other.graph.watermark().offset
        if (row := other.graph.get(LedgerRow, erasure.owner + erasure.about)) is None:
            held = other.graph.get(Marker, erasure.owner + QUARANTINE)
            if not held and folded >= home.journal.log.end(other.partition):
                _copy(erasure, home, other.partition)
            return False
        if other.graph.scan(Scan(Disposal, "queue", "", stamp(row.offset + 1), 1)):
            return False
    return True


def _copy(erasure: Notice, home: Projector, partition: int) -> None:
    """To a partition that lacks it, as its writer died halfway. If it was only slow, this is a repeat."""
    if row := home.graph.get(LedgerRow, erasure.owner + erasure.about):
        entries = home.journal.entries(home.partition, row.offset, row.offset + 1)
        home.journal.append([e.record for e in entries if isinstance(e, Entry) and e.record], partition)


def _told(notice: Notice) -> Told:
    fields = {name: getattr(notice, name) for name in ("tenant", "user_id", "agent_id", "about", "ids")}
    identifier = fingerprint(notice.owner, notice.kind, notice.about, notice.ids, notice.at)
    fields |= {"id": identifier, "type": notice.kind, "at": moment_of(notice.at)}
    return Told(notice.owner, Notification.model_validate(fields))
