"""Inside hebbflow a time is a whole number of microseconds since 1970, so that it compares exactly."""

from datetime import UTC, date, datetime, timedelta, timezone

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
END_OF_TIME = datetime(2200, 1, 1, tzinfo=UTC)


def micros(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def micros_or(moment: datetime | None, otherwise: int) -> int:
    return otherwise if moment is None else micros(moment)


def utc_offset_of(moment: datetime | None) -> int:
    """Seconds east of UTC."""
    offset = moment.utcoffset() if moment else None
    return int(offset.total_seconds()) if offset else 0


def moment_of(at: int, utc_offset: int = 0) -> datetime:
    moment = EPOCH + timedelta(microseconds=at)
    return moment.astimezone(timezone(timedelta(seconds=utc_offset))) if utc_offset else moment


def day_of(at: int, utc_offset: int = 0) -> date:
    """The date on the speaker's own calendar."""
    return date.fromordinal(EPOCH.toordinal() + (at + utc_offset * SECOND) // DAY)


def plausible(at: int, received_at: int) -> int:
    """A time that is more than a day ahead comes from a wrong clock, and counts as when it was received."""
    return at if at <= received_at + DAY else received_at
