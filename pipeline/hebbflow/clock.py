"""The server's clock."""

import os
import threading
import time

_lock = threading.Lock()
_last = 0


def now() -> int:
    """Microseconds since 1970, never the same twice, so that what arrives later is stamped later."""
    global _last
    with _lock:
        _last = max(_last + 1, time.time_ns() // 1000)
        return _last


if hasattr(os, "register_at_fork"):  # a child must not inherit the lock while another thread holds it
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
