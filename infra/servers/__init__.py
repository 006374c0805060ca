"""Real Kafka and Neo4j servers on loopback, run from Maven Central's jars where there is no Docker."""

from infra.servers.hebbflow import Api, Worker
from infra.servers.jars import class_path
from infra.servers.java import missing
from infra.servers.kafka import Kafka
from infra.servers.neo4j import Neo4j
from infra.servers.ports import HOST, free_port
from infra.servers.secure_kafka import SecureKafka
from infra.servers.server import Server, ServerError

__all__ = [
    "HOST",
    "Api",
    "Kafka",
    "Neo4j",
    "SecureKafka",
    "Server",
    "ServerError",
    "Worker",
    "class_path",
    "free_port",
    "missing",
]
