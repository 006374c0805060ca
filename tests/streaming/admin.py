"""Reaching behind hebbflow, into its servers."""

import asyncio

from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic, RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from neo4j import GraphDatabase


def _administer(address, action):
    async def run():
        admin = AIOKafkaAdminClient(bootstrap_servers=address)
        await admin.start()
        try:
            await action(admin)
        finally:
            await admin.close()

    asyncio.run(run())


def create_topic(address, name):
    _administer(address, lambda admin: admin.create_topics([NewTopic(name, 1, 1)]))


def alter_topic(address, name, config):
    _administer(
        address, lambda admin: admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, name, config)])
    )


def delete_records(address, place, before):
    _administer(
        address, lambda admin: admin.delete_records({TopicPartition(*place): RecordsToDelete(before)})
    )


def cypher(url, statement, **parameters):
    with GraphDatabase.driver(url, notifications_min_severity="OFF") as driver:
        return [row[0] for row in driver.execute_query(statement, **parameters).records]


def count_memories(url, prefix):
    return cypher(url, "MATCH (m:Memory) WHERE m.key STARTS WITH $prefix RETURN count(m)", prefix=prefix)[0]
