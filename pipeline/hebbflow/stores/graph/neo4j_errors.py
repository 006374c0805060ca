"""What an error of Neo4j or its driver means. Only its code is shown, since its message could quote a row."""

from neo4j.exceptions import (
    ConfigurationError,
    ConnectionPoolError,
    DriverError,
    Neo4jError,
    ServiceUnavailable,
)

from hebbflow_schemas.errors import HebbflowError, Misconfigured, Unavailable

_INTERRUPTED = tuple(
    f"Neo.ClientError.Transaction.{name}"
    for name in (
        "TransactionTimedOut",
        "Terminated",
        "LockClientStopped",
        "LockAcquisitionTimeout",
        "InvalidBookmark",
    )
)
"""Neo4j blames the client for these, but they come of a server that is busy, stopping or restored."""


def is_retryable(error: BaseException | None) -> bool:
    """Whether the transaction surely had no effect, and may succeed if it is run again."""
    return isinstance(error, DriverError | Neo4jError) and error.is_retryable()


def meaning_of(error: Exception, url: str) -> HebbflowError:
    code = (error.code if isinstance(error, Neo4jError) else None) or type(error).__name__
    unreachable = isinstance(error, ServiceUnavailable | ConnectionPoolError | OSError)
    if unreachable or is_retryable(error) or code.startswith(_INTERRUPTED):
        return Unavailable(f"Neo4j at {url} is unavailable ({code})")
    if code.startswith("Neo.ClientError.Security."):
        return Misconfigured(f"Neo4j at {url} refused neo4j.user and neo4j.password ({code})")
    if code.endswith("DatabaseNotFound") or isinstance(error, ConfigurationError):
        return Misconfigured(f"Neo4j at {url} does not fit neo4j.urls and neo4j.database ({code})")
    return HebbflowError(f"Neo4j at {url} could not run a statement ({code})")
