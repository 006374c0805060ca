"""The Faust app: membership of the group, and delivery. It runs on a thread of its own.

Faust's own acknowledgements are off. It acknowledges records that it skips in a rebalance, freezes commits at
a gap, and holds a rebalance up for whatever is unacknowledged. The stages commit their own offsets instead,
and read from the broker whatever a delivery has left out.
"""

import asyncio
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from typing import Any

import faust
import mode
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from faust.types import TP

from hebbflow.logs import log
from hebbflow.settings import Settings
from hebbflow.streaming.broker import Inbound, Place, tls_context

Deliver = Callable[[Inbound], bool]
"""Takes a record, or returns False to be offered it again."""


def group_of(settings: Settings) -> str:
    return f"{settings.prefix}.workers"


class FaustApp:
    def __init__(self, settings: Settings) -> None:
        self.assigned: frozenset[Place] = frozenset()
        self.rebalances = 0
        self._settings = settings
        self._stages: dict[str, Deliver] = {}
        self._shared: list[str] = []
        self._member_at = time.monotonic()
        self._member = False
        self._app: Any = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, name="hebbflow-faust", daemon=True)

    def deliver(self, topics: list[str], to: Deliver) -> None:
        self._stages |= dict.fromkeys(topics, to)

    def share(self, topic: str) -> None:
        """Have a topic's partitions assigned, for a stage that reads them itself."""
        self._shared.append(topic)

    def seconds_outside_group(self) -> float:
        return 0.0 if self._member else time.monotonic() - self._member_at

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(self._settings.kafka.timeout_seconds * 2)

    def commit(self, offsets: Mapping[Place, int]) -> None:
        """A commit that fails costs only a redelivery. Faust's own way of committing would crash the app."""
        mine = {TopicPartition(*place): offset for place, offset in offsets.items() if place in self.assigned}
        if mine:
            thread = self._app.consumer._thread
            with suppress(KafkaError, OSError, RuntimeError, faust.exceptions.ConsumerNotStarted):
                committing = asyncio.wait_for(thread._ensure_consumer().commit(mine), 5)
                asyncio.run_coroutine_threadsafe(committing, thread.thread_loop).result(6)

    def _keep_running(self) -> None:
        while not self._stopping.is_set():
            try:
                with tempfile.TemporaryDirectory() as folder:
                    asyncio.run(self._run(folder))
            except Exception as error:
                log.warning("the Faust app will be started again", cause=type(error).__name__)
            self._leave()
            self._stopping.wait(1)

    async def _run(self, folder: str) -> None:
        app = self._app = self._build(folder)
        starting = asyncio.create_task(app.start())
        try:
            while not (self._stopping.is_set() or app.crashed or (starting.done() and starting.exception())):
                # Faust resumes every partition, some time after each rebalance.
                app.consumer.pause_partitions(
                    TP(*place) for place in self.assigned if place[0] in self._shared
                )
                await asyncio.sleep(0.1)
        finally:
            starting.cancel()
            await asyncio.wait_for(app.stop(), self._settings.kafka.timeout_seconds)

    def _build(self, folder: str) -> Any:
        kafka, tls = self._settings.kafka, tls_context(self._settings.kafka)
        credentials: Any = tls and faust.SSLCredentials(tls)
        if kafka.username:  # with SASL, the TLS context goes inside the credentials
            password = kafka.password.get_secret_value() if kafka.password else None
            credentials = faust.SASLCredentials(
                username=kafka.username, password=password, mechanism=kafka.sasl_mechanism, ssl_context=tls
            )
        app: Any = faust.App(
            group_of(self._settings),
            broker=[f"kafka://{server.strip()}" for server in (kafka.servers or "").split(",")],
            broker_credentials=credentials,
            broker_session_timeout=kafka.session_seconds,
            broker_request_timeout=max(90, kafka.session_seconds + 10),
            broker_heartbeat_interval=min(kafka.session_seconds / 3, 1.0),
            broker_max_poll_records=self._settings.batch,
            broker_commit_livelock_soft_timeout=10**9,
            stream_processing_timeout=10**9,
            stream_wait_empty=False,
            key_serializer="raw",
            value_serializer="raw",
            agent_supervisor=mode.CrashingSupervisor,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            datadir=folder,
            loop=asyncio.get_running_loop(),
        )
        topics = app.topic(*self._stages, *self._shared, acks=False, allow_empty=True)
        app.agent(topics, name="stages")(_subscriber)
        app.on_partitions_revoked.connect(self._revoked)
        app.on_partitions_assigned.connect(self._assigned)
        _read_committed(app.consumer._thread)
        _hand_over(app.consumer, self._stages)
        return app

    async def _revoked(self, app: Any, revoked: Any, **_: Any) -> None:
        self._leave()

    def _leave(self) -> None:
        self.assigned = frozenset()
        if self._member:
            self._member, self._member_at = False, time.monotonic()

    async def _assigned(self, app: Any, assigned: Any, **_: Any) -> None:
        self.rebalances += 1
        self._member = True
        self.assigned = frozenset((place.topic, place.partition) for place in assigned)
        log.info("partitions assigned", count=len(self.assigned))


def _read_committed(thread: Any) -> None:
    """Faust reads aborted transactions unless it runs its own, and has no setting for that.

    Nor for its 1.5 s fetches, during one of which a partition that it had left out gets nothing.
    """
    create = thread._create_consumer

    def committed_only(**arguments: Any) -> Any:
        consumer = create(**arguments)
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = 200
        return consumer

    thread._create_consumer = committed_only


def _hand_over(consumer: Any, stages: Mapping[str, Deliver]) -> None:
    """Take records as they are fetched: the way to an agent costs as much again as intake does."""
    fetched = consumer.getmany

    async def getmany(timeout: float) -> AsyncIterator[None]:
        async for _, m in fetched(timeout):
            millis = round((m.timestamp or 0) * 1000)
            record = Inbound(m.topic, m.partition, m.offset, millis, m.key, m.value, m.headers or ())
            deliver = stages.get(m.topic)
            while deliver and not deliver(record) and consumer.flow_active and not consumer.should_stop:
                await asyncio.sleep(0.01)
        return
        yield

    consumer.getmany = getmany


async def _subscriber(stream: Any) -> None:
    """Faust subscribes only to the topics of an agent."""
    async for _ in stream:
        pass
