"""Loopback ports for servers to listen on."""

import random
import socket

HOST = "127.0.0.1"

# Below the ephemeral range, where an outgoing connection could take the port while its server is down.
_PORTS = range(15_000, 32_000)
_handed_out: set[int] = set()


def free_port() -> int:
    """A port that nothing listens on and that this process has not been given before."""
    # Seeded tests that run side by side must not all draw the same ports.
    for port in random.SystemRandom().sample(_PORTS, 200):
        if port not in _handed_out and _can_bind(port):
            _handed_out.add(port)
            return port
    raise OSError(f"Found no free port on {HOST} between {_PORTS.start} and {_PORTS.stop}.")


def _can_bind(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
    return True
