"""The Faust app: an agent for each kind of input, a task that projects, and timers for sleep and upkeep.

Faust's own acknowledgements are off. It acknowledges records that it skips in a rebalance, freezes commits at
a gap, and holds a rebalance up for whatever is unacknowledged. So its group only shares out partitions and
delivers from their ends. Each agent commits its own offsets, and reads a backlog from the broker.
"""

import asyncio
import tempfile
import time
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from functools import partial
from typing import Any

from hebbflow.journal.broker import Broker, Inbound
from hebbflow.models.threads import one_blas_thread
from hebbflow.runners.workers import Worker
from hebbflow.runners.workers.faust_settings import new_app
from hebbflow.runners.workers.read_committed import read_only_committed
from hebbflow.runners.workers.stage import ROUND_SECONDS, STALLED_SECONDS
from hebbflow.runtime import Runtime
from hebbflow.telemetry.logs import log, surviving

LINGER_SECONDS = 0.03
"""How long a batch is given to fill. It costs little more than a single record."""
PARTITIONS_AT_ONCE = 4
"""So that one is folded while the others wait for their stores."""


class FaustWorker:
    """Runs a worker on a thread of its own, and starts Faust again whenever it stops."""

    def __init__(self, runtime: Runtime, broker: Broker) -> None:
        self._settings, self._closing = runtime.settings, runtime.closing
        self._worker = Worker(runtime, broker, ThreadPoolExecutor(PARTITIONS_AT_ONCE, "hebbflow-fold").map)
        self._threads: dict[str, ThreadPoolExecutor] = {}
        self._outside_since: float | None = time.monotonic()

    def run(self) -> None:
        """Until the runtime closes. The steps that have begun by then are finished and committed."""
        while not self._closing.is_set():
            try:
                with tempfile.TemporaryDirectory() as folder:
                    asyncio.run(self._serve(folder))
            except Exception as error:
                log.warning("the Faust app will be started again", cause=type(error).__name__)
            self._leave()
            self._closing.wait(1)
        for thread in self._threads.values():
            thread.shutdown()

    def stalled(self) -> list[str]:
        outside = self._outside_since and time.monotonic() - self._outside_since > STALLED_SECONDS
        return ["group"] * bool(outside) + self._worker.stalled()

    def declare(self, app: Any) -> None:
        """Give an app all that it is to run."""
        worker = self._worker
        for name in worker.inputs:
            self._declare_agent(app, name)

        async def project() -> None:
            while not app.should_stop:
                if not await self._step("projector", worker.projection.step):
                    await asyncio.sleep(LINGER_SECONDS)
                    await self._step("projector", worker.projection.await_records)

        async def take_spare() -> None:
            while await self._step("spare", worker.take_spare):
                pass

        async def sleep() -> None:
            while await self._step("sleep", worker.sleep):
                pass
            await self._step("sleep", worker.sweep)

        async def move() -> None:
            while await self._step("move", worker.move):
                pass

        async def help() -> None:
            while await self._step("jobs", worker.help):
                pass

        app.task(project)
        app.timer(ROUND_SECONDS / 4, max_drift_correction=0)(move)
        app.timer(ROUND_SECONDS / 2, max_drift_correction=0)(help)
        app.timer(ROUND_SECONDS / 4, max_drift_correction=0)(take_spare)
        app.timer(ROUND_SECONDS, max_drift_correction=0)(sleep)
        app.on_partitions_revoked.connect(self._revoked)
        app.on_partitions_assigned.connect(self._assigned)

    def _declare_agent(self, app: Any, name: str) -> None:
        live = self._worker.inputs[name]

        async def take_in(stream: Any) -> None:
            async with aclosing(_batches(stream, self._settings.batch)) as batches:
                async for delivered in batches:
                    while await self._step(name, partial(live.take, delivered)):
                        delivered = []

        app.agent(app.topic(*live.topics, acks=False, allow_empty=True), name=name)(take_in)

    async def _step(self, name: str, step: Callable[[], bool | None]) -> bool:
        """Steps block, so each stage has a thread. One that fails is logged, and followed by a pause."""

        def run() -> bool:
            with surviving("intake" if name in self._worker.inputs else name), one_blas_thread():
                return not self._closing.is_set() and bool(step())
            self._closing.wait(ROUND_SECONDS)
            return False

        if name not in self._threads:
            self._threads[name] = ThreadPoolExecutor(1, f"hebbflow-{name}")
        return await asyncio.wrap_future(self._threads[name].submit(run))

    async def _serve(self, folder: str) -> None:
        app = new_app(self._settings, folder)
        self.declare(app)
        read_only_committed(app)
        starting = asyncio.create_task(app.start())
        try:
            while not (self._closing.is_set() or app.crashed or (starting.done() and starting.exception())):
                await asyncio.sleep(0.1)
        finally:
            starting.cancel()
            await asyncio.wait_for(app.stop(), self._settings.kafka.timeout_seconds)

    async def _assigned(self, app: Any, assigned: Any, **_: Any) -> None:
        self._outside_since = None
        self._worker.assign({(place.topic, place.partition) for place in assigned})
        log.info("partitions assigned", count=len(assigned))

    async def _revoked(self, app: Any, revoked: Any, **_: Any) -> None:
        self._leave()

    def _leave(self) -> None:
        self._outside_since = self._outside_since or time.monotonic()
        self._worker.assign(())


async def _batches(stream: Any, most: int) -> AsyncGenerator[list[Inbound], None]:
    """A stream's records, at most `most` at a time. A silent stream gives an empty batch now and then."""
    waiting: asyncio.Queue[Inbound] = asyncio.Queue(most)

    async def receive() -> None:
        async for event in stream.noack().events():
            m = event.message
            millis = round((m.timestamp or 0) * 1000)
            await waiting.put(
                Inbound(m.topic, m.partition, m.offset, millis, m.key, m.value, m.headers or ())
            )

    receiving = asyncio.create_task(receive())
    try:
        while not receiving.done():
            batch = []
            with suppress(TimeoutError):
                batch.append(await asyncio.wait_for(waiting.get(), ROUND_SECONDS / 4))
                await asyncio.sleep(0 if waiting.full() else LINGER_SECONDS)
            yield batch + [waiting.get_nowait() for _ in range(waiting.qsize())]
        receiving.result()
    finally:
        receiving.cancel()
