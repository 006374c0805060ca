"""The errors that hebbflow raises on purpose. Each has the HTTP status that carries it."""

from typing import ClassVar


class HebbflowError(Exception):
    """Something went wrong, and the message says what to do about it."""

    status: ClassVar[int] = 500


class InvalidInput(HebbflowError, ValueError):
    """The input cannot be accepted as it is. Sending it again will not help."""

    status = 422


class TooLarge(InvalidInput):
    """The input is past a limit, which the message names."""

    status = 413


class Unauthorized(HebbflowError):
    """The API key is missing or unknown."""

    status = 401


class Forbidden(HebbflowError):
    """The API key, or the continuity gate, does not allow this."""

    status = 403


class RateLimited(HebbflowError):
    """The API key has made too many requests."""

    status = 429


class Misconfigured(HebbflowError):
    """The settings are wrong, or do not fit what is stored."""

    status = 409


class NeedsUpgrade(Misconfigured):
    """What is stored was written by a newer release. It is left untouched."""


class Unavailable(HebbflowError):
    """A store or a model cannot be reached. The same call may succeed later."""

    status = 503
