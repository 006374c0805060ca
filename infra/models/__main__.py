"""`python -m infra.models [MODEL]` serves a model until it is interrupted."""

import argparse
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from infra.models import LARGER, SMALL, Llama, missing


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m infra.models", description=__doc__)
    parser.add_argument("model", nargs="?", default=LARGER, choices=[SMALL, LARGER])
    parser.add_argument("--port", type=int, help="default: a free one")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if reason := missing():
        sys.exit(f"This {reason}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as folder,
        Llama(options.model, Path(folder), options.port, options.threads) as server,
    ):
        print(f"export HEBBFLOW_MODEL__URL={server.url} HEBBFLOW_MODEL__MODEL={server.model}", flush=True)
        while server.pid:
            time.sleep(1)
        sys.exit("The server has stopped by itself.")


if __name__ == "__main__":
    main()
