"""The embedded measures. The vector store is Qdrant Edge."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from benchmarks.labelled import load
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.measuring import Row, bytes_in, in_turn, latencies, p50, p95, seconds
from hebbflow import Memory
from hebbflow.models.embedders.static import StaticEmbedder
from hebbflow.models.embedders.transformer import BUILT_IN, TransformerEmbedder
from hebbflow.models.transformer.conversion import converted
from hebbflow.models.transformer.files import model_file

HEAVY = (
    "aiokafka",
    "confluent_kafka",
    "dateparser",
    "duckdb",
    "fastapi",
    "faust",
    "neo4j",
    "numpy",
    "onnxruntime",
    "openai",
    "qdrant_client",
    "qdrant_edge",
)
LATER = datetime(2030, 1, 1, tzinfo=UTC)
ROUNDS = 5
ASKED = 300


def ingest(corpus: Corpus, folder: Path) -> Iterator[Row]:
    """In rounds of five new users, each round beside the bare embedder on the same texts."""
    rounds = [corpus.turns(range(first, first + 5), range(600)) for first in range(0, 5 * ROUNDS, 5)]
    static, multilingual = StaticEmbedder(), TransformerEmbedder("multilingual", 0)
    for embedder in (static, multilingual):
        embedder.embed(["warm"])
    bare: dict[str, Callable[[list[str]], float]] = {
        "multilingual": lambda texts: min(
            _bare_onnx(texts, 8), _bare_onnx(texts, 16), seconds(lambda: multilingual.embed(texts))
        ),
        "static": lambda texts: seconds(lambda: static.embed(texts)),
    }
    for name, embed in bare.items():
        with Memory(folder / name, embedder=name) as memory:
            memory.add("warm", "up")
            took = [
                (seconds(partial(memory.add_turns, turns)), embed([turn["text"] for turn in turns]))
                for turns in rounds
            ]
            rate, limit = (len(rounds[0]) / p50(list(column)) for column in zip(*took, strict=True))
            yield Row(
                f"Embedded ingest, {name}", f"{rate:,.0f} turns/s; bare {limit:,.0f}", f"{rate / limit:.0%}"
            )
            if name == "multilingual":
                again = sum(map(len, rounds)) / seconds(memory.rebuild)
                yield Row("Rebuild", f"{again:,.0f} turns/s", f"{again / rate:.1f}× that ingest")


def beside_mem0(python: Path, labelled: Path, folder: Path) -> Iterator[Row]:
    peer = [python, "-m", "benchmarks.mem0_peer", labelled, "--questions", str(ASKED)]
    theirs = json.loads(subprocess.run(peer, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])
    same = load(labelled)
    with Memory(folder / "beside", embedder="multilingual") as memory:
        memory.add("warm", "up")
        rate = len(same.turns) / seconds(lambda: memory.add_turns(same.turns))
        times = latencies(lambda asked: memory.recall(asked.user_id, asked.text), same.questions[:ASKED])
    yield Row(
        "Embedded ingest beside mem0",
        f"{rate:,.0f} turns/s; mem0 {theirs['turns_per_s']:.0f}",
        f"{rate / theirs['turns_per_s']:.1f}×",
    )
    yield Row(
        "Embedded recall beside mem0",
        f"p50 {p50(times):.1f} ms, p95 {p95(times):.1f} ms; "
        f"mem0 {theirs['p50_ms']:.0f} and {theirs['p95_ms']:.0f}",
        f"{theirs['p50_ms'] / p50(times):.1f}×, {theirs['p95_ms'] / p95(times):.1f}×",
    )


def many_users(corpus: Corpus, folder: Path, turns: int) -> Iterator[Row]:
    """Two memories take turns at being timed, so that the machine's changes of pace fall on both."""
    sizes = (turns // 5000, turns // 500)

    def add(memory: Memory, first: int) -> None:
        memory.add_turns(corpus.turns(range(first, first + 2), range(500)))

    with Memory(folder / "few", embedder="static") as few, Memory(folder / "many", embedder="static") as many:
        users = dict(zip((few, many), sizes, strict=True))
        for memory, count in users.items():
            for first in range(0, count, 2):
                add(memory, first)
        recalls = in_turn(
            lambda memory, n: memory.recall(f"u{n * 7 % users[memory]}", corpus.question(n), learn=False),
            (few, many),
            ASKED,
        )
        costs = in_turn(lambda memory, n: add(memory, sizes[1] + 2 * n), (few, many), 9)
    yield Row(
        f"Ten times the users, to {turns:,} turns",
        f"recall {recalls[0]:.1f} to {recalls[1]:.1f} ms; ingest {costs[0]:.0f} to {costs[1]:.0f} µs a turn",
        f"{recalls[1] / recalls[0]:.2f}×, {costs[1] / costs[0]:.2f}×",
    )
    stored = {name: bytes_in(folder / "many" / name) for name in ("journal.db", "graph.db", "vectors-1")}
    yield Row(
        "Bytes for each turn, embedded, static",
        ", ".join(f"{name} {size // (turns + 9000):,}" for name, size in stored.items()),
    )


def long_history(corpus: Corpus, folder: Path, turns: int) -> Iterator[Row]:
    settings: dict[str, Any] = {"embedder": "static", "forgetting": {"budget": 2 * turns}}
    with Memory(folder / "short", **settings) as short, Memory(folder / "long", **settings) as long:
        sizes = {short: turns // 10, long: turns}
        for memory, size in sizes.items():
            memory.add_turns(corpus.turns(range(1), range(size)))
            memory.sleep("u0", at=LATER)
        recalls = in_turn(
            lambda memory, n: memory.recall("u0", corpus.question(n), learn=False), (short, long), ASKED
        )
        slept: dict[Memory, list[float]] = {short: [], long: []}
        for first in range(turns, turns + ROUNDS * 500, 500):
            for memory, times in slept.items():
                memory.add_turns(corpus.turns(range(1), range(first, first + 500)))
                times.append(seconds(partial(memory.sleep, "u0", at=LATER)))
        long.add_turns(corpus.turns(range(1), range(2 * turns, 2 * turns + 5000)))
        tenfold = seconds(partial(long.sleep, "u0", at=LATER))
    sleeps = [p50(times) for times in slept.values()]
    yield Row(
        f"Ten times one user's turns, to {turns:,}",
        f"recall {recalls[0]:.1f} to {recalls[1]:.1f} ms; "
        f"sleep on 500 new turns {sleeps[0]:.2f} to {sleeps[1]:.2f} s",
        f"{recalls[1] / recalls[0]:.2f}×, {sleeps[1] / sleeps[0]:.2f}×",
    )
    yield Row(
        "The same: sleep on 5,000 new turns", f"{tenfold:.2f} s", f"{tenfold / sleeps[1]:.1f}× that on 500"
    )


def imports() -> Iterator[Row]:
    probe = f"import sys, hebbflow.api.cli; print(*(name for name in {HEAVY} if name in sys.modules))"
    loaded = subprocess.run(
        [sys.executable, "-c", probe], capture_output=True, text=True, check=True
    ).stdout.strip()
    took = seconds(
        lambda: subprocess.run([sys.executable, "-m", "hebbflow", "--help"], capture_output=True, check=True)
    )
    yield Row(
        "`import hebbflow`, `hebbflow --help`", f"{took:.2f} s", f"loads {loaded or 'no driver or model'}"
    )


def _bare_onnx(texts: list[str], batch: int) -> float:
    """Seconds for ONNX Runtime alone, on batches of like length."""
    tokenizer = Tokenizer.from_file(model_file(BUILT_IN["multilingual"], ["tokenizer.json"]))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(256)
    session = onnxruntime.InferenceSession(converted(BUILT_IN["multilingual"]))

    def embed() -> None:
        ordered = sorted(texts, key=len)
        for start in range(0, len(ordered), batch):
            encoded = tokenizer.encode_batch_fast(ordered[start : start + batch])
            ids, mask = np.array([e.ids for e in encoded]), np.array([e.attention_mask for e in encoded])
            positions = np.broadcast_to(np.arange(ids.shape[1]), ids.shape)
            known = {
                "input_ids": ids,
                "attention_mask": mask,
                "token_type_ids": 0 * ids,
                "position_ids": positions,
            }
            session.run(None, {port.name: known[port.name] for port in session.get_inputs()})[0].mean(axis=1)

    return seconds(embed)
