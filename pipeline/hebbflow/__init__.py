"""Long-term memory for chat platforms. Importing this loads no driver and no model."""

from hebbflow.client.async_memory import AsyncMemory
from hebbflow.client.memory import Memory
from hebbflow_schemas.errors import (
    Forbidden,
    HebbflowError,
    InvalidInput,
    Misconfigured,
    RateLimited,
    TooLarge,
    Unauthorized,
    Unavailable,
)
from hebbflow_schemas.events import Turn

__all__ = [
    "AsyncMemory",
    "Forbidden",
    "HebbflowError",
    "InvalidInput",
    "Memory",
    "Misconfigured",
    "RateLimited",
    "TooLarge",
    "Turn",
    "Unauthorized",
    "Unavailable",
]
