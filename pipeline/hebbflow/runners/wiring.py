"""The one place that builds a runtime from settings."""

import json
import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from hebbflow.admin.migrate import migrate_folder, take_over
from hebbflow.journal import Journal, Log
from hebbflow.journal.broker import Broker
from hebbflow.journal.catalog import Begun, Catalog
from hebbflow.journal.feed import Feed, TableFeed, TopicFeed
from hebbflow.journal.signing import Keyring
from hebbflow.models.embedders import DEFAULT, embedder_id, open_embedder
from hebbflow.projection.generations import Generations, is_outdated
from hebbflow.runners.upkeep import heed_alarms, keep_up
from hebbflow.runtime import Runtime
from hebbflow.settings import Settings
from hebbflow.stores.graph import GraphStore
from hebbflow.stores.vectors import VectorStore
from hebbflow.telemetry import Telemetry
from hebbflow.telemetry.logs import surviving
from hebbflow_agents.indexing import ANALYSER
from hebbflow_agents.rules import RULES_VERSION
from hebbflow_schemas.errors import Misconfigured, NeedsUpgrade
from hebbflow_schemas.versions import FORMAT, refuse_newer

SHORTEST_KEY = 16


def open_embedded(folder: Path, settings: Settings, *, migrating: bool = False) -> Runtime:
    """`migrating` opens a memory whose embedder or rules differ from the settings, in order to rebuild it."""
    from hebbflow.journal.sqlite import SqliteLog
    from hebbflow.stores.graph.sqlite import SqliteGraph

    with ExitStack() as resources:
        _claim(folder, resources)
        keys = [*given_keys(settings), _folder_key(folder)]
        log = SqliteLog(folder / "journal.db")
        resources.callback(log.close)
        graphs = [SqliteGraph(folder / "graph.db")]
        runtime = wired(settings, folder, log, keys, graphs, _edge(folder), resources, migrating, None)
    with closed_on_error(runtime):
        if is_outdated(runtime.catalog.generations[0]):
            migrate_folder(runtime)
        with surviving("open"):  # on a full disk, what is there can still be read
            runtime.fold(0)
            while heed_alarms(runtime):  # nothing expired is ever served
                pass
    runtime.in_background("upkeep", partial(keep_up, runtime))
    return runtime


def open_streaming(settings: Settings, *, migrating: bool = False) -> Runtime:
    from hebbflow.journal.broker.kafka import KafkaBroker
    from hebbflow.journal.kafka import KafkaLog
    from hebbflow.stores.graph.neo4j import Neo4jGraph

    keys, folder = given_keys(settings), Path(settings.data)
    if not keys:
        raise Misconfigured("streaming needs HEBBFLOW_SIGNING_KEYS; make one with `openssl rand -hex 32`")
    with ExitStack() as resources:
        if settings.qdrant.url:
            open_vectors = _qdrant(settings, resources)
        else:
            _claim(folder, resources)
            open_vectors = _edge(folder)
        broker = KafkaBroker(settings)
        resources.callback(broker.close)
        graphs = [Neo4jGraph(url, settings.neo4j) for url in settings.neo4j.urls]
        log = KafkaLog(broker)
        runtime = wired(settings, folder, log, keys, graphs, open_vectors, resources, migrating, broker)
    with closed_on_error(runtime):
        if is_outdated(runtime.catalog.generations[0]) and not migrating:
            take_over(runtime)
    runtime.in_background("upkeep", partial(keep_up, runtime))
    return runtime


def open_runtime(settings: Settings, *, migrating: bool = False) -> Runtime:
    if settings.kafka.servers:
        return open_streaming(settings, migrating=migrating)
    return open_embedded(Path(settings.data), settings, migrating=migrating)


def wired(
    settings: Settings,
    folder: Path,
    log: Log,
    keys: Sequence[str],
    graphs: Sequence[GraphStore],
    open_vectors: Callable[[int, int], VectorStore],
    resources: ExitStack,
    migrating: bool,
    broker: Broker | None,
) -> Runtime:
    journal = Journal(log, Keyring(keys))
    catalog = Catalog(journal)
    feed: Feed = (
        TopicFeed(broker)
        if broker
        else TableFeed(folder / "changes.db", settings.kafka.input_retention_hours)
    )
    resources.callback(feed.close)
    generations = Generations(
        settings, catalog, feed, graphs, open_vectors, settings.prefix if broker else ""
    )
    resources.callback(generations.close)
    catalog.refresh()
    if not catalog.generations:
        embedder = embedder_id(settings.embedder or DEFAULT, settings)
        first = Begun(
            number=1,
            partitions=log.partitions,
            rules_version=RULES_VERSION,
            analyser=ANALYSER,
            hebbian=settings.hebbian.model_dump(),
            embedder=embedder,
            dimensions=open_embedder(embedder, settings).dimensions,
        )
        catalog.announce(first)
    refuse_a_mismatch(catalog.generations[0], settings, migrating)
    catalog.check_keys()
    telemetry = Telemetry(settings.telemetry.folder or folder / "telemetry", settings.telemetry)
    resources.callback(telemetry.close)
    return Runtime(settings, journal, catalog, generations, telemetry, resources.pop_all(), broker)


@contextmanager
def closed_on_error(runtime: Runtime) -> Iterator[None]:
    with ExitStack() as failing:
        failing.callback(runtime.close)
        yield
        failing.pop_all()


def refuse_a_mismatch(live: Begun, settings: Settings, migrating: bool) -> None:
    if live.rules_version > RULES_VERSION or live.analyser > ANALYSER:
        raise NeedsUpgrade(f"this memory has rules version {live.rules_version}, from a newer hebbflow")
    if migrating:
        return
    wanted = embedder_id(settings.embedder, settings) if settings.embedder else live.embedder
    if live.embedder not in (wanted, settings.embedder):
        raise Misconfigured(
            f"this memory was made with the embedder {live.embedder!r} and is being opened with {wanted!r}. "
            f"Set HEBBFLOW_EMBEDDER back, or migrate with `hebbflow rebuild --embedder {settings.embedder}`."
        )
    for name, value in settings.hebbian:
        if live.hebbian.get(name, value) != value:
            raise Misconfigured(
                f"this memory was made with hebbian.{name} = {live.hebbian[name]}, not {value}. "
                f"Set it back, or migrate with `hebbflow rebuild --hebbian {name}={value}`."
            )


def _claim(folder: Path, resources: ExitStack) -> None:
    """Take the folder for this process, unless it is from a newer release."""
    stamp = folder / "format.json"
    try:
        found = json.loads(stamp.read_text())["format"] if stamp.exists() else 0
        refuse_newer(f"the data folder {folder}", found)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        resources.enter_context(FileLock(folder / "lock", blocking=False, thread_local=False))
        if found < FORMAT:  # first of all, so that an older release keeps out of a half-migrated folder
            _write_whole(stamp, json.dumps({"format": FORMAT}))
    except Timeout:
        raise Misconfigured(
            f"{folder} is already open elsewhere. To share it, run `hebbflow serve` on it and use its URL."
        ) from None
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise Misconfigured(f"cannot use {folder} as a data folder: {error}") from None


def given_keys(settings: Settings) -> list[str]:
    keys = [key.get_secret_value() for key in settings.signing_keys]
    if any(len(key) < SHORTEST_KEY for key in keys):
        raise Misconfigured(f"each of signing_keys needs at least {SHORTEST_KEY} characters")
    return keys


def _folder_key(folder: Path) -> str:
    path = folder / "signing.key"
    if not path.exists():
        _write_whole(path, secrets.token_hex(32))
    return path.read_text().strip()


def _write_whole(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _edge(folder: Path) -> Callable[[int, int], VectorStore]:
    from hebbflow.stores.vectors.edge import EdgeVectors

    return lambda number, dimensions: EdgeVectors(folder / f"vectors-{number}", dimensions)


def _qdrant(settings: Settings, resources: ExitStack) -> Callable[[int, int], VectorStore]:
    from hebbflow.stores.vectors.qdrant import QdrantVectors
    from hebbflow.stores.vectors.qdrant_server import connect

    client = connect(settings.qdrant)
    resources.callback(client.close)
    return lambda number, dimensions: QdrantVectors(client, f"{settings.prefix}-{number}", dimensions)
