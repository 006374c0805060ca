"""Prints the table of docs/performance.md. Run nothing else on the machine meanwhile."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed import embedded, streaming
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.measuring import Row

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("only", nargs="*", help="any of: imports ingest mem0 users history pipeline backlog")
parser.add_argument(
    "--set", type=Path, help="a folder with turns.jsonl and questions.jsonl, as the stock of text"
)
parser.add_argument("--mem0", type=Path, help="the Python of mem0's environment; needs --set")
parser.add_argument("--turns", type=int, default=500_000, help="for `users`; `history` takes a tenth")
parser.add_argument("--backlog", type=int, default=1_000_000, help="events waiting when the worker starts")
parser.add_argument("--drain-seconds", type=float, default=7200, help="stop watching the backlog after this")
arguments = parser.parse_args()
corpus = Corpus.read(arguments.set)

measures: dict[str, Callable[[Path], Iterator[Row]]] = {
    "imports": lambda folder: embedded.imports(),
    "ingest": lambda folder: embedded.ingest(corpus, folder),
    "users": lambda folder: embedded.many_users(corpus, folder, arguments.turns),
    "history": lambda folder: embedded.long_history(corpus, folder, arguments.turns // 10),
    "pipeline": lambda folder: streaming.pipeline(corpus, folder),
    "backlog": lambda folder: streaming.backlog(corpus, folder, arguments.backlog, arguments.drain_seconds),
}
if arguments.mem0 and arguments.set:
    measures["mem0"] = lambda folder: embedded.beside_mem0(arguments.mem0, arguments.set, folder)
if unknown := set(arguments.only) - measures.keys():
    parser.error(f"cannot measure {min(unknown)}; choose from {', '.join(measures)}, and see --mem0")
print("| Measure | Figures | Ratio |\n|---|---|---|")
for name in arguments.only or measures:
    with tempfile.TemporaryDirectory() as folder:
        for row in measures[name](Path(folder)):
            print(f"| {' | '.join(row)} |", flush=True)
