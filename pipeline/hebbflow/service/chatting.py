"""Ready-to-send messages, and the whole loop of one exchange."""

from typing import Any

from hebbflow import clock
from hebbflow.service import gating, relating, writing
from hebbflow.service.calls import Call
from hebbflow.service.recalling import recollect
from hebbflow.views import MOST_STANDING, latest, owner_in, role_play_frames, scope_in
from hebbflow_agents.identity import assembler
from hebbflow_agents.identity.assembler import Item
from hebbflow_agents.identity.commitments import OPEN
from hebbflow_agents.retrieval.context import line_of, quoted
from hebbflow_agents.retrieval.currency import current
from hebbflow_agents.speech.promises import claims_in
from hebbflow_schemas import requests, results
from hebbflow_schemas.errors import InvalidInput, Misconfigured
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.queries import under
from hebbflow_schemas.records import Kind
from hebbflow_schemas.rows import MemoryRow, thread_of
from hebbflow_schemas.times import SECOND, micros_or, moment_of, utc_offset_of

RECENT = 12
MOST_IN_A_SECTION = 24
_KINDS: tuple[Kind, ...] = ("identity", "core", "instruction", "chapter")


def assemble(call: Call, request: requests.Assemble) -> results.Prompt:
    """Identity, open commitments, relationship, core facts, recalled memories and recent turns, in a budget."""
    return _assemble(call, request, None)


def chat(call: Call, request: requests.Chat) -> results.Reply:
    """Assemble, ask the model, and record both turns. The user's turn is kept even if the model fails."""
    provider = call.runtime.provider
    if provider is None:
        raise Misconfigured("chat needs a model: set HEBBFLOW_MODEL__URL and HEBBFLOW_MODEL__MODEL")
    asked_at, utc_offset = micros_or(request.at, clock.now()), utc_offset_of(request.at)
    turn_id = request.turn_id or fingerprint(call.arrival().place)
    _record(call, request, turn_id=turn_id, text=request.message, timestamp=moment_of(asked_at, utc_offset))
    prompt = _assemble(call, request, turn_id)
    text = provider.complete(prompt.messages, "chat")

    verdict = None
    if claims := [text[start:end][:2000] for start, end in claims_in(text)][:16]:
        verdict = gating.check(call, requests.Check(**_whose(request), action="reply", claims=claims))
    # The reply follows its recall in the journal, which is how its use of the hits is inferred.
    reply_id, replied_at = (
        fingerprint("reply", turn_id, text),
        asked_at + SECOND // 1000 if request.at else clock.now(),
    )
    call.runtime.settle(call.runtime.journal.partition_of(owner_in(request)))
    _record(
        call,
        request,
        turn_id=reply_id,
        text=text,
        role="assistant",
        timestamp=moment_of(replied_at, utc_offset),
    )
    return results.Reply(text=text, turn_id=turn_id, reply_id=reply_id, prompt=prompt, verdict=verdict)


def _whose(request: requests.Timed) -> dict[str, Any]:
    return request.model_dump(include=set(requests.Timed.model_fields))


def _record(call: Call, request: requests.Chat, **fields: Any) -> None:
    turn = request.model_dump(include={"user_id", "agent_id", "conversation_id"}) | fields
    report = writing.add_turns(call, requests.AddTurns(tenant=request.tenant, turns=[turn], source="chat"))
    if report.rejected or report.skipped:
        raise InvalidInput(report.rejected[0].reason if report.rejected else '"message" is empty')


def _assemble(call: Call, request: requests.Assemble, own_turn: str | None) -> results.Prompt:
    owner, scope, now = owner_in(request), scope_in(request), micros_or(request.at, clock.now())
    graph = call.runtime.stores(owner).graph
    frames, identity, core, instructions, chapters = graph.read(
        [role_play_frames(scope), *(latest(scope, kind, MOST_STANDING) for kind in _KINDS)]
    )
    recent = _recent(call, request, own_turn)
    promised = [pair for pair in relating.promises_of(graph, request, now) if pair[1].status in OPEN]
    promised.sort(key=lambda pair: (pair[1].status != "due", -pair[0].at))
    bond = relating.relationship(call, request).model_dump(exclude={"history"})
    asking = requests.Recall.model_construct(
        **_whose(request),
        question=request.message,
        recent=[turn.text for turn in reversed(recent[:2])],
        exclude=[*(turn.id for turn in recent), *([own_turn] if own_turn else [])],
        in_conversation=request.conversation_id,
        max_tokens=min(request.max_tokens // 2, 1000),
        learn=own_turn is not None,
    )
    recollection, hits = recollect(call, asking)

    def items(memories: list[MemoryRow]) -> list[Item]:
        return [Item(m.id, quoted(m, m.text), m.position) for m in memories[:MOST_IN_A_SECTION]]

    sections = {
        "identity": [Item(memory.id, memory.text, memory.position) for memory in current(identity, [])],
        "commitments": [
            Item(
                row.id,
                quoted(row, row.text, f", due {made.due_at.date()}" if made.due_at else ""),
                row.position,
            )
            for row, made in promised[:MOST_IN_A_SECTION]
        ],
        "relationship": [
            Item("relationship", ", ".join(f"{side} {value:.1f}" for side, value in bond.items()))
        ],
        "core": items(current([*core, *instructions], frames)[::-1]),
        "story": items(sorted(chapters, key=lambda chapter: -(chapter.priority or 0))),
        "recalled": [
            Item(c.memory.id, line_of(c), c.memory.position) for c in hits if "standing" not in c.via
        ],
        "recent": [Item(turn.id, turn.text, turn.position, turn.role) for turn in recent],
    }
    built = assembler.assemble(sections, request.message, request.max_tokens, call.runtime.count_tokens)
    if beyond := [row.id for row, _ in promised[MOST_IN_A_SECTION:]]:
        built.left_out["commitments"] = built.left_out.get("commitments", []) + beyond
    recall_id = recollection.recall_id if own_turn else None
    return results.Prompt(
        messages=built.messages, tokens=built.tokens, left_out=built.left_out, recall_id=recall_id
    )


def _recent(call: Call, request: requests.Assemble, own_turn: str | None) -> list[MemoryRow]:
    """Newest first. A conversation that has only begun picks up where the last one ended."""
    owner = owner_in(request)
    thread = thread_of(owner, request.conversation_id, request.agent_id)
    here, anywhere = call.runtime.stores(owner).graph.read(
        [
            under(MemoryRow, "thread", thread, RECENT + 1, backwards=True),
            latest(scope_in(request), "turn", RECENT + 1),
        ]
    )
    turns = here if len(here) > RECENT // 2 else {turn.ref: turn for turn in (*here, *anywhere)}.values()
    spoken = (turn for turn in turns if turn.id != own_turn and turn.role in ("user", "assistant"))
    return sorted(spoken, key=lambda turn: turn.position, reverse=True)[:RECENT]
