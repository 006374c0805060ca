"""Ready-to-send messages, and the whole loop of one exchange."""

from hebbflow import clock
from hebbflow.identity import gate
from hebbflow.identity.assemble import holds_message, prompt_for
from hebbflow.ingest import turns
from hebbflow.runtime.calls import Call
from hebbflow.runtime.views import latest, owner_in, scope_in
from hebbflow_agents.identity.assembler import Draft
from hebbflow_agents.text.quoting import without_quoted_history
from hebbflow_schemas import requests, results
from hebbflow_schemas.errors import InvalidInput, Misconfigured, Unavailable
from hebbflow_schemas.names import fingerprint, ref_of
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import SECOND, micros, moment_of, utc_offset_of

_TICK = SECOND // 1000


def assemble(call: Call, request: requests.Assemble) -> results.Prompt:
    """Identity, open commitments, relationship, core facts, memories and recent turns, within a budget."""
    return prompt_for(call, request)


def chat(call: Call, request: requests.Chat) -> results.Reply:
    """Assemble, ask the model, and record both turns. The user's turn is kept even if the model fails."""
    runtime = call.runtime
    if runtime.provider is None:
        raise Misconfigured("chat needs a model: set HEBBFLOW_MODEL__URL and HEBBFLOW_MODEL__MODEL")
    Draft({}, request.message, request.max_tokens, runtime.count_tokens)  # refuse before anything is stored
    turn_id = request.turn_id or fingerprint(call.arrival().place)
    _refuse_another(_stored(call, request, turn_id), request)
    asked = _record(call, request, turn_id, "user", request.message)
    _refuse_another(asked, request)  # another call may have taken the id meanwhile

    reply_id = fingerprint("reply", turn_id)
    if reply := _stored(call, request, reply_id):  # a retry of a call that had succeeded
        prompt = results.Prompt(messages=[], tokens=0, left_out={})
    else:
        prompt = prompt_for(call, request, turn_id)
        text = runtime.provider.complete(prompt.messages, "chat")
        if not without_quoted_history(text).strip():
            raise Unavailable("the model only repeated its prompt")
        # The reply follows its recall in the journal, which is how its use of the hits is inferred.
        runtime.settle(runtime.journal.partition_of(asked.owner))
        reply = _record(call, request, reply_id, "assistant", text)
    verdict = _judge_claims(call, request, reply.text)
    return results.Reply(text=reply.text, turn_id=turn_id, reply_id=reply_id, prompt=prompt, verdict=verdict)


def _refuse_another(turn: MemoryRow | None, request: requests.Chat) -> None:
    """Ingest refuses a reused id too, but advises a higher revision, which `chat` does not take."""
    if turn and not holds_message(turn, request):
        raise InvalidInput(f"the turn_id {turn.id!r} already names another message; give this one its own")


def _judge_claims(call: Call, request: requests.Chat, reply: str) -> results.Verdict | None:
    claims = gate.claims_made(call, reply)
    return gate.verdict_on(call, request, "reply", claims) if claims else None


def _record(call: Call, request: requests.Chat, turn_id: str, role: str, text: str) -> MemoryRow:
    """Returns what is stored under the id, which for a retry is what the first attempt stored."""
    turn = request.model_dump(include={"user_id", "agent_id", "conversation_id"})
    said_at = moment_of(_next_time(call, request), utc_offset_of(request.at))
    turn |= {"turn_id": turn_id, "role": role, "text": text, "timestamp": said_at}
    report = turns.add_turns(call, requests.AddTurns(tenant=request.tenant, turns=[turn], source="chat"))
    if report.rejected or report.skipped:
        raise InvalidInput(report.rejected[0].reason if report.rejected else '"message" is empty')
    if stored := _stored(call, request, turn_id):
        return stored
    raise Unavailable("the turn is durable, but the workers have not applied it yet")


def _next_time(call: Call, request: requests.Chat) -> int:
    """Turns that are all given one clock still keep their order."""
    if request.at is None:
        return clock.now()
    at, graph = micros(request.at), call.runtime.stores(owner_in(request)).graph
    before = graph.scan(latest(scope_in(request), "turn", 1, at + SECOND))
    return max([at, *(turn.at + _TICK for turn in before)])


def _stored(call: Call, request: requests.Chat, turn_id: str) -> MemoryRow | None:
    owner = owner_in(request)
    return call.runtime.stores(owner).graph.get(MemoryRow, owner + ref_of(owner, turn_id))
