"""The one place where hebbflow reaches past Faust's public API.

Faust reads the records of aborted transactions unless it runs transactions of its own, and has no setting
for that. An agent cannot tell such a record from any other, so a turn that its producer rolled back would be
remembered. `tests/streaming/test_faust.py` fails when Faust or aiokafka change what this relies on.
"""

from typing import Any


def read_only_committed(app: Any) -> None:
    """Call this before the app starts."""
    thread = app.consumer._thread
    create = thread._create_consumer

    def committed_only(**arguments: Any) -> Any:
        consumer = create(**arguments)
        consumer._isolation_level = "read_committed"
        return consumer

    thread._create_consumer = committed_only
