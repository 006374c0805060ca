"""The HTTP API, who may use it, and the processes that serve it."""
