"""Freeze a data folder and an export in the current format: `python -m tests.proof.frozen.freeze`.

Run it once, when FORMAT is raised. What an earlier release froze is never made again.
The vectors are left out: they are Qdrant's own files, and are filled from the journal on opening.
"""

import json
import tarfile
import tempfile
from pathlib import Path

from hebbflow import Memory
from hebbflow_agents.rules import HebbianRules
from hebbflow_schemas.versions import FORMAT
from tests.proof.story import LATER, tell

ASKED = {
    "ana": ("Who bought the kayak?", "How was the harbour?"),
    "club": ("Who collects stamps?",),
    "erased": ("Who bought the kayak?",),
}


def observed(memory):
    """Only the best turn for each question is kept, so that ranking can still improve."""
    users = {}
    for user, questions in ASKED.items():
        digest, answers = memory.digest(user), {}
        for question in questions:
            hits = memory.recall(user, question, at=LATER, learn=False).hits
            answers[question] = next((hit.text for hit in hits if hit.turn_id), None)
        users[user] = {"digest": digest, "answers": answers}
    return users


def live(memory):
    """Leaves every kind of record in the journal, and a second generation."""
    when = {"timestamp": "2025-03-20T10:00:00+01:00"}
    tell(memory)
    tell(memory, "erased")
    memory.add(
        "ana", "The harbour froze over. 寒い 🥶", turn_id="t5", revision=1, metadata={"n": [1]}, **when
    )
    memory.add("ana", "Try the ferry.", turn_id="r1", role="assistant", agent_id="guide", **when)
    memory.add(
        "ana", "Try the tram.", turn_id="r2", role="assistant", agent_id="guide", replaces="r1", **when
    )
    memory.add("club", "I collect stamps.", turn_id="c1", author_id="ana", speaker="Ana", **when)
    memory.add("club", "I collect stamps too.", turn_id="c2", author_id="erased", **when)
    memory.sleep("club", at=LATER)
    memory.sleep("ana", at=LATER, budget=2)
    for archived in list(memory.memories("ana", archived=True)):
        memory.restore("ana", archived.id)
    memory.pin("ana", "Ana is vegan.", at=when["timestamp"])
    memory.forget("ana", "t3")
    memory.erase("erased")
    memory.rebuild()


def main():
    target = Path(__file__).parent / f"format-{FORMAT}"
    target.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        with Memory(folder, embedder="static") as memory:
            live(memory)
            memory.export(target / "export.jsonl")
            expected = {"hebbian": HebbianRules().model_dump(), "users": observed(memory)}
        (target / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
        with tarfile.open(target / "data.tar.xz", "w:xz") as archive:
            for name in ("format.json", "signing.key", "journal.db", "graph.db"):
                archive.add(Path(folder, name), name)


if __name__ == "__main__":
    main()
