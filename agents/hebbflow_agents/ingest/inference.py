"""Which hits of a recall the assistant's reply drew on, going by the keyword terms that they share."""

from collections.abc import Sequence

from hebbflow_schemas.rows import MemoryRow


def used_by(reply: MemoryRow, shown: Sequence[MemoryRow]) -> list[str]:
    """A word that many hits share proves nothing, so only the words that set a hit apart count."""
    said = set(" ".join(reply.terms[:12]).split())
    words = {memory.ref: set(" ".join(memory.terms).split()) for memory in shown}
    used = []
    for memory in shown:
        echoed = said & words[memory.ref]
        telling = {word for word in echoed if sum(word in other for other in words.values()) <= 2}
        if len(telling) + len(telling.intersection(memory.names)) >= 2:
            used.append(memory.ref)
    return used
