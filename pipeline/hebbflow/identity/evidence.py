"""The continuity gate's evidence, gathered afresh from the graph and the journal at every call."""

from collections.abc import Sequence
from itertools import chain

from hebbflow.journal import Journal
from hebbflow.recall.answer import recollect
from hebbflow.runtime.calls import Call
from hebbflow.runtime.views import latest, owner_in, role_play_frames, scope_in
from hebbflow.stores.graph import Graph
from hebbflow_agents.fold.admission import QUARANTINE
from hebbflow_agents.fold.succession import played
from hebbflow_agents.identity.claims import SYNONYMS, phrases_in, supports
from hebbflow_agents.identity.gate import Evidence
from hebbflow_agents.text.terms import terms
from hebbflow_schemas import requests
from hebbflow_schemas.names import ref_of
from hebbflow_schemas.queries import Get, Scan, under
from hebbflow_schemas.readings import Kind
from hebbflow_schemas.records import Entry, Record
from hebbflow_schemas.rows import LedgerRow, Marker, MemoryRow, Mind, Moment, stamp

RECENT = 50
REWORDED = 3
"""The best hits for a claim, in which its words are also looked for as synonyms."""
MOST_ATTESTED = 5000
"""Ledger rows whose memories must still be there. This reads no journal, so it can reach further back."""
_CHECKED: dict[Kind, int] = {
    "identity": 200,
    "core": 200,
    "instruction": 200,
    "commitment": RECENT,
    "chapter": RECENT,
}
"""How many of each kind are compared with their signed records. `verify` compares all."""


def gather(
    call: Call, request: requests.Timed, claims: Sequence[str], cited: Sequence[str], overwrites: bool
) -> Evidence:
    owner, scope = owner_in(request), scope_in(request)
    graph = call.runtime.stores(owner).graph
    attested, minds, quarantine, moments, turns, *kinds = graph.read(
        [
            under(LedgerRow, "evidence", scope, MOST_ATTESTED, backwards=True),
            Get(Mind, scope),
            Get(Marker, owner + QUARANTINE),
            under(Moment, "history", scope, RECENT, backwards=True),
            latest(scope, "turn", RECENT),
            *(latest(scope, kind, most) for kind, most in _CHECKED.items()),
        ]
    )
    expected = minds[0].moments if minds else 0
    standing, named = [memory for rows in kinds for memory in rows], _own(graph, request, cited)
    # What the agent says into a silence does not end it.
    last_spoken = [turn for turn in turns if turn.role == "user"][:1] or turns[-1:]
    witnesses = [_witness(call, graph, request, claim, [*named, *standing]) for claim in claims]
    memories = {m.ref: m for m in (*standing, *named, *last_spoken, *filter(None, witnesses))}
    quoted = graph.get_many(
        MemoryRow, [owner + m.reads[0] for m in memories.values() if m.reads and not m.events]
    )
    memories |= {turn.ref: turn for turn in quoted}
    events = {event for memory in memories.values() for event in memory.events[:1]}
    events |= {*(event for turn in quoted for event in turn.events), *(moment.event_id for moment in moments)}
    return Evidence(
        memories=list(memories.values()),
        moments=moments[::-1],
        signed=_signed(call.runtime.journal, graph, owner, sorted(events)),
        lost=_lost(graph, request, attested, standing, moments),
        moments_stored=graph.count(Scan(Moment, "history", scope, scope + stamp(expected + 1))),
        moments_expected=expected,
        quarantined=bool(quarantine),
        unknown=sorted(set(cited) - {memory.id for memory in named}),
        unsupported=[number for number, witness in enumerate(witnesses, 1) if witness is None],
        last_spoke_at=last_spoken[0].at if last_spoken else None,
        overwrites=overwrites,
    )


def _own(graph: Graph, request: requests.OfMind, ids: Sequence[str]) -> list[MemoryRow]:
    owner = owner_in(request)
    rows = graph.get_many(MemoryRow, [owner + ref_of(owner, memory_id) for memory_id in ids])
    return [row for row in rows if row.agent_id == request.agent_id]


def _witness(
    call: Call, graph: Graph, request: requests.Timed, claim: str, at_hand: Sequence[MemoryRow]
) -> MemoryRow | None:
    """A memory that bears the claim out. For a derived one that recall finds, its turns are asked."""
    whose = request.model_dump(include=set(requests.Timed.model_fields))
    _, hits = recollect(call, requests.Recall(**whose, question=claim, role="user", learn=False))
    found = _own(graph, request, [id for hit in hits for id in (hit.memory.id, *hit.memory.sources)])
    frames = graph.scan(role_play_frames(scope_in(request)))
    earnest = [
        memory for memory in (*at_hand, *found) if not played(memory, frames) and not memory.withheld_by
    ]
    literal = (memory for memory in earnest if supports(claim, memory, {}))
    reworded = (m for m in found[:REWORDED] if m in earnest and supports(claim, m, _synonyms(call, claim, m)))
    return next(chain(literal, reworded), None)


def _synonyms(call: Call, claim: str, memory: MemoryRow) -> dict[str, str]:
    """For each of the claim's terms, the first term of the memory's nearest phrase, if it is near enough."""
    words, phrases = [p for p in phrases_in(claim) if " " not in p], phrases_in(memory.text)
    if not (words and phrases):
        return {}
    vectors = call.runtime.models.reader.encoder.embed([*words, *phrases])
    cosines = vectors[: len(words)] @ vectors[len(words) :].T
    nearest = zip(words, cosines.argmax(axis=1).tolist(), cosines.max(axis=1).tolist(), strict=True)
    return {terms(word)[0]: terms(phrases[n])[0] for word, n, cosine in nearest if cosine >= SYNONYMS}


def _lost(
    graph: Graph,
    request: requests.OfMind,
    attested: Sequence[LedgerRow],
    standing: Sequence[MemoryRow],
    moments: Sequence[Moment],
) -> list[str]:
    """The attested events whose memory is gone, or a fact of whose turn is, with no erasure to explain it."""
    owner, seen = owner_in(request), {memory.ref for memory in standing}
    older = graph.get_many(MemoryRow, [owner + r.ref for r in attested if r.ref and r.ref not in seen])
    made = {c.memory: turn.ref for turn in older for c in turn.clauses if c.memory and c.memory not in seen}
    found = graph.read([Get(table, owner + ref) for ref in made for table in (MemoryRow, Marker)])
    robbed = {
        turn
        for turn, fact, marker in zip(made.values(), found[::2], found[1::2], strict=True)
        if not (fact or marker)
    }
    seen |= {m.ref for m in older if m.agent_id == request.agent_id and m.layer != "semantic"} - robbed
    latest_moments = {row.event_id for row in [row for row in attested if not row.ref][:RECENT]}
    return [
        *(row.event_id for row in attested if row.ref and row.ref not in seen),
        *sorted(latest_moments - {moment.event_id for moment in moments}),
    ]


def _signed(journal: Journal, graph: Graph, owner: str, event_ids: Sequence[str]) -> dict[str, Record | None]:
    signed: dict[str, Record | None] = dict.fromkeys(event_ids)
    for row in graph.get_many(LedgerRow, [owner + event_id for event_id in event_ids]):
        for entry in journal.entries(journal.partition_of(owner), row.offset, row.offset + 1):
            record = entry.record if isinstance(entry, Entry) and entry.signature == row.signature else None
            if record and (record.owner, record.event_id) == (owner, row.event_id):
                signed[row.event_id] = record
    return signed
