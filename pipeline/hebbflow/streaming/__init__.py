"""Kafka and Faust: the topics, the journal on them, and the workers."""
