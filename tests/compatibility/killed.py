"""Opens a folder, and is killed just after the store write of a given number."""

import os
import signal
import sys
from itertools import count

from hebbflow import Memory
from hebbflow.journal.sqlite import SqliteLog
from hebbflow.stores.graph.sqlite import SqliteGraph
from hebbflow.stores.vectors.edge import EdgeVectors

steps = count()


def fatal(method):
    def write(*arguments):
        result = method(*arguments)
        if next(steps) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    return write


for store, names in (
    (SqliteLog, "append scrub"),
    (SqliteGraph, "commit seal drop"),
    (EdgeVectors, "apply flush drop"),
):
    for name in names.split():
        setattr(store, name, fatal(getattr(store, name)))
Memory(sys.argv[1]).close()
