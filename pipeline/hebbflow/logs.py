"""Structured logs. They hold counts, offsets and hashed owners: never a message's text, never a secret."""

import logging
import re
import sys

import structlog

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")

log = structlog.wrap_logger(
    logging.getLogger("hebbflow"),
    wrapper_class=structlog.stdlib.BoundLogger,
    processors=[structlog.stdlib.filter_by_level, structlog.stdlib.render_to_log_kwargs],
)
"""Goes through the standard library, so a program that embeds hebbflow keeps its own logging set-up."""


def log_as_json(level: str) -> None:
    """For `serve` and `worker`: one JSON object a line on standard error."""
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            structlog.stdlib.ExtraAdder(),
            structlog.stdlib.add_log_level,
            structlog.stdlib.add_logger_name,
            structlog.processors.TimeStamper("iso"),
            structlog.processors.format_exc_info,
        ],
        processor=structlog.processors.JSONRenderer(),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter)
    # Libraries stay at warning whatever the level: below it, Faust and the drivers log whole records.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("hebbflow").setLevel(level.upper())


def trace_in(header: str | bytes | None) -> str | None:
    """A W3C `traceparent`, if that is what the header holds."""
    text = header.decode("latin-1") if isinstance(header, bytes) else header
    return text if text and _TRACEPARENT.fullmatch(text) else None
