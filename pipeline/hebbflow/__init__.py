"""Long-term memory for chat platforms. Importing this loads no driver and no model."""

from hebbflow.api.client.async_memory import AsyncMemory
from hebbflow.api.client.memory import Memory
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
