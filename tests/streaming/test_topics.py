"""What an existing journal topic must be, and how Kafka's refusals are shown."""

import asyncio
import secrets
from types import SimpleNamespace

import pytest

from hebbflow.journal.broker.kafka import KafkaBroker
from hebbflow.journal.broker.provisioning import provision
from hebbflow.journal.broker.topics import Topics
from hebbflow.settings import KafkaSettings, Settings
from hebbflow_schemas.errors import Misconfigured
from tests.streaming.admin import alter_topic

SETTINGS = Settings.model_construct(kafka=KafkaSettings(replication=3))
TOPICS = Topics(SETTINGS)
NOT_AUTHORIZED = 29


class AdminStandIn:
    """A stand-in for the admin client of a cluster that has the journal and no other topic."""

    def __init__(self, config=None, replicas=3, topic_code=0, config_code=0):
        self.config, self.replicas = {**TOPICS.journal.config, **(config or {})}, replicas
        self.topic_code, self.config_code = topic_code, config_code

    async def list_topics(self):
        return [TOPICS.journal.name]

    async def describe_topics(self, names):
        partitions = [{"leader": 0, "replicas": range(count)} for count in (3, self.replicas)]
        return [{"topic": name, "error_code": self.topic_code, "partitions": partitions} for name in names]

    async def describe_configs(self, _resources):
        entries = [] if self.config_code else list(self.config.items())
        return [SimpleNamespace(resources=[(self.config_code, "Ask the admin.", 2, "", entries)])]


def check(**cluster):
    return asyncio.run(provision(AdminStandIn(**cluster), SETTINGS.kafka, TOPICS, [], create=False))


def test_a_journal_as_hebbflow_makes_it_or_stricter_is_accepted():
    stricter = {"max.compaction.lag.ms": "1000", "min.insync.replicas": "3"}
    assert check() == check(config=stricter, replicas=5) == {TOPICS.journal.name: 2}


@pytest.mark.parametrize(
    ("cluster", "said"),
    [
        ({"config": {"max.compaction.lag.ms": "86400001"}}, "Set max.compaction.lag.ms=86400000"),
        ({"config": {"min.insync.replicas": "1"}}, "Set min.insync.replicas=2"),
        ({"replicas": 2}, "replication factor of 2"),
        ({"config_code": NOT_AUTHORIZED}, "DescribeConfigs.*TopicAuthorizationFailed.*Ask the admin"),
        ({"topic_code": NOT_AUTHORIZED}, "describe the topic.*TopicAuthorizationFailed"),
    ],
)
def test_a_journal_that_is_unsafe_or_cannot_be_checked_is_refused_for_the_true_reason(cluster, said):
    with pytest.raises(Misconfigured, match=said):
        check(**cluster)


def test_kafkas_own_reason_for_refusing_a_topic_is_shown(kafka):
    settings = Settings(prefix=f"t{secrets.token_hex(4)}", kafka={"servers": kafka.address, "replication": 3})
    with pytest.raises(Misconfigured, match=r"InvalidReplicationFactor.*only 1 broker"):
        KafkaBroker(settings)


def test_a_journal_with_kafkas_default_compaction_lag_is_refused(kafka):
    settings = Settings(prefix=f"t{secrets.token_hex(4)}", kafka={"servers": kafka.address, "partitions": 1})
    KafkaBroker(settings).close()
    journal = Topics(settings).journal
    alter_topic(kafka.address, journal.name, {k: v for k, v in journal.config.items() if "lag" not in k})
    with pytest.raises(Misconfigured, match=f"max.compaction.lag.ms={2**63 - 1}"):
        for _ in range(100):  # a broker learns of the change a moment after the controller
            KafkaBroker(settings).close()
