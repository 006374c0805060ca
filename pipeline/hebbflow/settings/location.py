"""Where a memory is: a folder, or the URL of `hebbflow serve`."""

import ipaddress
import os
import re


def is_url(location: object) -> bool:
    return isinstance(location, str) and re.match(r"https?://", location, re.I) is not None


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def checked_location(location: object) -> object:
    """A mistyped address would otherwise quietly become a new, empty folder."""
    if isinstance(location, os.PathLike):
        return os.path.expanduser(location)
    if not isinstance(location, str) or is_url(location):
        return location
    if not location.strip():
        raise ValueError("is empty; give a folder or a URL")
    if re.match(r"[\w+]{2,}:/|[\w.-]{2,}:\d{2,5}(/|$)", location):
        raise ValueError("is neither a folder nor a URL that starts with http:// or https://")
    return os.path.expanduser(location)
