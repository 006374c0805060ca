"""Reading the model-labelled sets in `benchmarks/sets`, and counting outcomes on them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

SETS = Path(__file__).parent / "sets"


def rows_of(name: str, half: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (SETS / f"{name}.{half}.jsonl").read_text("utf-8").splitlines()]


def share(outcomes: Iterable[object]) -> str:
    hits = [bool(outcome) for outcome in outcomes]
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)}/{len(hits)})" if hits else "none"
