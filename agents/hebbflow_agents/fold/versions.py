"""An owner gets a new version with each commit that changes what a recall reads."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from hebbflow_schemas.queries import Write
from hebbflow_schemas.rows import Edge, MemoryRow, Touched, Trace, Versions

MOST_STEPS, MOST_REFS = 24, 640
"""That the history holds. A working set that is further behind is loaded afresh."""


def versions_after(
    writes: Iterable[Write], version: str, earlier: Callable[[str], Versions | None]
) -> list[Write]:
    """Removing a memory ends an owner's history, so no working set survives it."""
    touched: dict[str, tuple[set[str], set[str], set[str]]] = defaultdict(lambda: (set(), set(), set()))
    ended = set()
    for write in writes:
        row = write.row
        if isinstance(row, Edge):
            touched[row.owner][2].update((row.a, row.b))
        elif isinstance(row, MemoryRow | Trace):
            touched[row.owner][isinstance(row, Trace)].add(row.ref)
            if write.delete:
                ended.add(row.owner)
    rows = []
    for owner, refs in touched.items():
        before = None if owner in ended else earlier(owner)
        steps = [*(before.steps if before else ()), Touched(version, *map(sorted, refs))][-MOST_STEPS:]
        while sum(len(step.memories) + len(step.traces) + len(step.links) for step in steps[1:]) > MOST_REFS:
            del steps[0]
        rows.append(Write(Versions(owner=owner, steps=[Touched(steps[0].version), *steps[1:]])))
    return rows


def since(versions: Versions, version: str) -> Touched | None:
    """All that has changed since a version, or None if the history does not reach back to it."""
    names = [step.version for step in versions.steps]
    if version not in names:
        return None
    later = versions.steps[names.index(version) + 1 :]
    memories, traces, links = (
        sorted({ref for step in later for ref in getattr(step, part)})
        for part in ("memories", "traces", "links")
    )
    return Touched(names[-1], memories, traces, links)
