"""The projector stage, and the upkeep that falls to the owner of a journal partition."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from hebbflow import upkeep
from hebbflow.graph import Fenced
from hebbflow.runtime import Runtime
from hebbflow.streaming.broker import Inbound
from hebbflow.streaming.journal import stored


class Projection:
    def __init__(self, runtime: Runtime) -> None:
        self.watermarks: dict[int, int] = {}
        self._runtime = runtime
        self._tidied: dict[int, int] = {}
        self._nudged_at: dict[int, float] = {}

    def advance(self, partition: int, end: int, delivered: Sequence[Inbound] = ()) -> None:
        """Fold one batch. Being fenced means only that the watermark must be read again."""
        projector = self._runtime.generations.writing(partition)
        with suppress(Fenced):
            after = partial(upkeep.infer_use, self._runtime, projector)
            self.watermarks[partition] = projector.advance(
                end, [stored(record) for record in delivered], after
            )

    def tidy(self, partition: int) -> None:
        """Purge and embed what is due, once all that the last round appended has been folded."""
        runtime, watermark = self._runtime, self.watermarks.get(partition, -1)
        if watermark >= self._tidied.get(partition, 0):
            projector = runtime.generations.writing(partition)
            appended_to = upkeep.purge(runtime, projector) or upkeep.embed_missing(runtime, projector)
            self._tidied[partition] = appended_to or watermark + 1
        self._nudge(partition)

    def forget_progress(self) -> None:
        self.watermarks, self._tidied = {}, {}

    def _nudge(self, partition: int) -> None:
        """Kafka closes a segment, and so compacts it, only on an append. A silent partition gets a no-op."""
        pause, now = self._runtime.settings.kafka.compaction_lag_hours * 3600 / 4, time.monotonic()
        if now - self._nudged_at.setdefault(partition, now) > pause:
            self._runtime.journal.tombstone(partition, [secrets.token_hex(16)])
            self._nudged_at[partition] = now
