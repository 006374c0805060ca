"""The embedded measures. The vector store is Qdrant Edge."""

import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from benchmarks.speed.corpus import Corpus
from benchmarks.speed.measuring import Row, bytes_in, latencies, p50, p95, seconds
from hebbflow import Memory
from hebbflow.embedders.onnx import MINILM, MODEL_FILES, model_file
from hebbflow.embedders.static import StaticEmbedder

HEAVY = (
    "aiokafka",
    "duckdb",
    "fastapi",
    "faust",
    "neo4j",
    "numpy",
    "onnxruntime",
    "qdrant_client",
    "qdrant_edge",
)
LATER = datetime(2030, 1, 1, tzinfo=UTC)


def ingest(corpus: Corpus, folder: Path) -> Iterator[Row]:
    turns = corpus.turns(range(5), range(600))
    texts = [turn["text"] for turn in turns]
    bare = max(len(texts) / _bare_minilm(texts, size) for size in (8, 16))
    with Memory(folder / "minilm", embedder="minilm") as memory:
        memory.add("warm", "up")
        rate = len(turns) / seconds(lambda: memory.add_turns(turns))
        yield Row("Embedded ingest, MiniLM", f"{rate:,.0f} turns/s; bare {bare:,.0f}", f"{rate / bare:.0%}")
        times = latencies(lambda question: memory.recall("u0", question), corpus.questions[:300])
        yield Row("Embedded recall, MiniLM, 600 turns", f"p50 {p50(times):.1f} ms, p95 {p95(times):.1f} ms")
        again = len(turns) / seconds(memory.rebuild)
        yield Row("Rebuild", f"{again:,.0f} turns/s", f"{again / rate:.1f}× MiniLM ingest")

    turns = corpus.turns(range(20), range(600))
    texts, embedder = [turn["text"] for turn in turns], StaticEmbedder()
    embedder.embed(["warm"])
    bare = len(texts) / seconds(
        lambda: [embedder.embed(texts[n : n + 1000]) for n in range(0, len(texts), 1000)]
    )
    with Memory(folder / "static", embedder="static") as memory:
        rate = len(turns) / seconds(lambda: memory.add_turns(turns))
    yield Row("Embedded ingest, static", f"{rate:,.0f} turns/s; bare {bare:,.0f}", f"{rate / bare:.0%}")


def many_users(corpus: Corpus, folder: Path, turns: int) -> Iterator[Row]:
    users, costs, recalls = turns // 500, [], []
    with Memory(folder / "many", embedder="static") as memory:
        for first, last in ((0, users // 10), (users // 10, users)):
            spent = [
                seconds(lambda n=n: memory.add_turns(corpus.turns(range(n, n + 10), range(500))))
                for n in range(first, last, 10)
            ]  # type: ignore[misc]
            costs.append(p50(spent[-5:]) / 5000 * 1e6)
            asked = [(f"u{n % last}", question) for n, question in enumerate(corpus.questions[:300])]
            recalls.append(p50(latencies(lambda pair: memory.recall(*pair, learn=False), asked)))
    yield Row(
        f"Ten times the users, to {turns:,} turns",
        f"recall {recalls[0]:.1f} to {recalls[1]:.1f} ms; ingest {costs[0]:.0f} to {costs[1]:.0f} µs a turn",
        f"{recalls[1] / recalls[0]:.2f}×, {costs[1] / costs[0]:.2f}×",
    )
    stores = {
        name: bytes_in(folder / "many" / name) // turns for name in ("journal.db", "graph.db", "vectors-1")
    }
    yield Row(
        "Bytes for each turn, embedded, static",
        ", ".join(f"{name} {size:,}" for name, size in stores.items()),
    )


def long_history(corpus: Corpus, folder: Path, turns: int) -> Iterator[Row]:
    recalls, sleeps, said = [], [], 0
    with Memory(folder / "long", embedder="static", forgetting={"budget": 2 * turns}) as memory:
        for size in (turns // 10, turns):
            memory.add_turns(corpus.turns(range(1), range(said, size - 500)))
            memory.sleep("u0", at=LATER)
            memory.add_turns(corpus.turns(range(1), range(size - 500, size)))
            sleeps.append(seconds(lambda: memory.sleep("u0", at=LATER)))
            recalls.append(
                p50(latencies(lambda q: memory.recall("u0", q, learn=False), corpus.questions[:200]))
            )
            said = size
    yield Row(
        f"Ten times one user's turns, to {turns:,}",
        f"recall {recalls[0]:.1f} to {recalls[1]:.1f} ms; "
        f"sleep on 500 new turns {sleeps[0]:.2f} to {sleeps[1]:.2f} s",
        f"{recalls[1] / recalls[0]:.2f}×, {sleeps[1] / sleeps[0]:.2f}×",
    )


def imports() -> Iterator[Row]:
    probe = f"import sys, hebbflow.cli; print(*(name for name in {HEAVY} if name in sys.modules))"
    loaded = subprocess.run(
        [sys.executable, "-c", probe], capture_output=True, text=True, check=True
    ).stdout.strip()
    took = seconds(
        lambda: subprocess.run([sys.executable, "-m", "hebbflow", "--help"], capture_output=True, check=True)
    )
    yield Row(
        "`import hebbflow`, `hebbflow --help`", f"{took:.2f} s", f"loads {loaded or 'no driver or model'}"
    )


def _bare_minilm(texts: list[str], batch: int) -> float:
    """Seconds for ONNX Runtime alone, on batches of like length."""
    tokenizer = Tokenizer.from_file(model_file(MINILM, ["tokenizer.json"]))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(256)
    session = onnxruntime.InferenceSession(model_file(MINILM, MODEL_FILES))

    def embed() -> None:
        ordered = sorted(texts, key=len)
        for start in range(0, len(ordered), batch):
            encoded = tokenizer.encode_batch_fast(ordered[start : start + batch])
            ids, mask = np.array([e.ids for e in encoded]), np.array([e.attention_mask for e in encoded])
            session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0].mean(
                axis=1
            )

    return seconds(embed)
