"""A program written against format 1's release: `program.py LOCATION [EXPORT]`. It must never be changed."""

import json
import sys

from hebbflow import Memory

AT = "2025-04-01T00:00:00Z"
SAID = (
    ("user", "My name is Ana, and I live in Ouagadougou."),
    ("user", "Yesterday I sold the kayak to Bartholomew."),
    ("user", "Always answer in short sentences."),
    ("assistant", "I promise to remind you about the visa tomorrow."),
    ("user", "The harbour was foggy this morning. 寒い"),
    ("user", "My locker code is 4821."),
    ("user", "From now on, never use emojis."),
)


def live(memory):
    for user in ("ana", "erased"):
        memory.add_turns(
            {
                "user_id": user,
                "turn_id": f"t{n}",
                "role": role,
                "text": text,
                "timestamp": f"2025-03-0{n + 1}T10:00:00Z",
            }
            for n, (role, text) in enumerate(SAID)
        )
    found = memory.recall("ana", "Who bought the kayak?", at="2025-03-10T00:00:00Z", learn=False)
    memory.feedback("ana", ["t1", "t4"], recall_id=found.recall_id, at="2025-03-10T00:01:00Z")
    memory.impact("ana", trust=0.4, at="2025-03-11T00:00:00Z")
    memory.pin("ana", "Ana is vegan.", slot="diet", at="2025-03-11T00:00:00Z")
    kept = memory.promise(
        "ana", "I will find a ferry.", due="2025-03-20T00:00:00Z", at="2025-03-11T00:00:00Z"
    )
    memory.resolve("ana", kept.id, "kept", at="2025-03-12T00:00:00Z")
    for instruction in memory.profile("ana").instructions:
        if instruction.sources == ["t6"]:
            memory.approve("ana", "unpin:instruction", approver="Ana")  # she has been silent since 2025
            memory.unpin("ana", instruction.id)
    memory.sleep("ana", at="2025-03-13T00:00:00Z")
    memory.forget("ana", "t5")
    memory.erase("erased")


def seen(memory):
    profile, graph = memory.profile("ana"), memory.neighbourhood("ana", ["t1"], at=AT)
    again = [
        {"user_id": "ana", "turn_id": "t5", "text": "Again."},
        {"user_id": "ana", "turn_id": "t1", "text": SAID[1][1]},
    ]
    again.append(
        {"user_id": "erased", "turn_id": "t0", "text": "Again.", "timestamp": "2025-03-01T10:00:00Z"}
    )
    resent = memory.add_turns(again)
    return {
        "turns": sorted(
            [m.turn_id, m.role, m.text, m.timestamp.isoformat()] for m in memory.memories("ana") if m.turn_id
        ),
        "pins": [known.text for known in profile.core if not known.sources],
        "instructions": [known.sources for known in profile.instructions],
        "edges": [[*sorted((e.source, e.target)), e.weight] for e in graph.links if e.kind == "association"],
        "commitments": [[c.text, c.status, c.due_at.isoformat()] for c in memory.commitments("ana", at=AT)],
        "relationship": memory.relationship("ana").model_dump(mode="json"),
        "erased": [
            len(list(memory.memories("erased"))),
            resent.duplicates,
            [r.index for r in resent.rejected],
        ],
        "answer": memory.recall("ana", "Who bought the kayak?", at=AT, learn=False).hits[0].text,
        "gate": memory.check("ana", "reply", at=AT).status,
    }


if __name__ == "__main__":
    with Memory(sys.argv[1]) as memory:
        live(memory)
        for export in sys.argv[2:]:
            memory.export(export)
        print(json.dumps({"seen": seen(memory), "digest": memory.digest("ana")}))
