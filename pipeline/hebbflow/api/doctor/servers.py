"""Whether Kafka, Neo4j, Qdrant and `hebbflow serve` answer, accept the credentials, and are new enough."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

import httpx

from hebbflow.api.doctor import journal
from hebbflow.api.doctor.checks import Check, Fault, attempt
from hebbflow.settings import Neo4jSettings, QdrantSettings, Settings
from hebbflow_schemas.errors import Misconfigured, Unavailable
from hebbflow_schemas.versions import refuse_newer

if TYPE_CHECKING:
    from hebbflow.journal.broker import Broker

OLDEST_NEO4J = (5, 26)
OLDEST_QDRANT = (1, 19)
_MEND_KAFKA = "Start Kafka, or correct HEBBFLOW_KAFKA__SERVERS and its TLS and SASL settings."
_MEND_TOPICS = "Change the topic with kafka-configs.sh, or correct the setting that is named."


def kafka(settings: Settings) -> Iterator[Check]:
    from hebbflow.journal.broker import Broker
    from hebbflow.journal.broker.kafka import KafkaBroker
    from hebbflow.journal.kafka import KafkaLog

    broker: Broker | None = None

    def connect() -> str:
        nonlocal broker
        try:
            broker = resources.enter_context(closing(KafkaBroker(settings, create=False)))
        except Misconfigured as error:
            raise Fault(str(error), _MEND_TOPICS) from None
        return f"{settings.kafka.servers} answers"

    with ExitStack() as resources:
        yield attempt("kafka", _MEND_KAFKA, connect)
        log = None
        if broker:
            yield attempt("topics", _MEND_TOPICS, _topics, broker)
            if {broker.topics.journal.name, broker.topics.catalog.name} <= broker.partitions.keys():
                log = KafkaLog(broker)
        yield from journal.checks(settings, log)


def neo4j(url: str, settings: Neo4jSettings) -> str:
    from hebbflow.stores.graph.neo4j import Neo4jGraph

    with closing(Neo4jGraph(url, settings)) as graph:
        version, stored_format = graph.versions()
    refuse_older("Neo4j", version, OLDEST_NEO4J)
    try:
        refuse_newer(f"the graph at {url}", stored_format)
    except Misconfigured as error:
        raise Fault(str(error), "Upgrade hebbflow.") from None
    return f"{version} at {url}, format {stored_format}"


def qdrant(settings: QdrantSettings) -> str:
    if settings.url is None:
        return "none is set, so `serve` hosts Qdrant Edge and the workers itself"
    from hebbflow.stores.vectors.qdrant_server import address_of, connect, translating_errors

    address = address_of(settings.url)
    try:
        with closing(connect(settings)) as client, translating_errors(f"Qdrant at {address}"):
            client.get_collections()  # the version is given without a key
            version = client.info().version
    except Misconfigured as error:
        raise Fault(str(error), "Correct HEBBFLOW_QDRANT__API_KEY or HEBBFLOW_QDRANT__URL.") from None
    refuse_older("Qdrant", version, OLDEST_QDRANT)
    return f"{version} at {address}"


def api(settings: Settings) -> str:
    headers = {"Authorization": f"Bearer {settings.api_key.get_secret_value()}"} if settings.api_key else {}
    with httpx.Client(base_url=settings.data, headers=headers) as client:
        if down := _get(client, "/readyz").json()["down"]:
            raise Fault(f"it cannot reach its {' or '.join(down)}", "Run `hebbflow doctor` where it runs.")
        if _get(client, "/metrics").status_code == 401:  # 403 is a valid key that is not an operator's
            raise Fault("it refused the API key", "Set HEBBFLOW_API_KEY to one from `hebbflow keys create`.")
    return f"{_address(client)} is ready"


def refuse_older(server: str, version: str, oldest: tuple[int, int]) -> None:
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
        wanted = "{}.{}".format(*oldest)
        raise Fault(f"{server} is version {version}", f"Upgrade {server} to {wanted} or later.")


def _topics(broker: "Broker") -> str:
    topics = broker.topics
    missing = [topic.name for topic in topics.all() if topic.name not in broker.partitions]
    if len(lost := {topics.journal.name, topics.catalog.name}.intersection(missing)) == 1:
        raise Fault(f"{min(lost)} is missing", "The journal and its catalog belong together: restore it.")
    if missing:
        return f"the first start will create {', '.join(missing)}"
    return f"all there; the journal is compacted and has {broker.partitions[topics.journal.name]} partitions"


def _get(client: httpx.Client, path: str) -> httpx.Response:
    try:
        return client.get(path)
    except httpx.HTTPError as error:
        raise Unavailable(f"{_address(client)} did not answer ({type(error).__name__})") from None


def _address(client: httpx.Client) -> str:
    """Without any password that the URL holds."""
    return client.base_url.netloc.decode()
