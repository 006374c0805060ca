"""The operations. Python, HTTP, MCP and the CLI all come through `perform`."""

import time
from collections.abc import Callable
from typing import Any, cast

from hebbflow import clock, metrics
from hebbflow.service import (
    analytics,
    chatting,
    curating,
    dead_letters,
    erasing,
    gating,
    listing,
    moving,
    rebuilding,
    recalling,
    relating,
    verifying,
    writing,
)
from hebbflow.service.calls import Call
from hebbflow.telemetry import Usage
from hebbflow_schemas import operations as op
from hebbflow_schemas.errors import HebbflowError
from hebbflow_schemas.operations import In, Operation, Out

HANDLERS: dict[Operation[Any, Any], Callable[[Call, Any], Any]] = {
    op.ADD_TURNS: writing.add_turns,
    op.FEEDBACK: writing.feedback,
    op.RECALL: recalling.recall,
    op.MEMORIES: listing.memories,
    op.PROFILE: listing.profile,
    op.NEIGHBOURHOOD: listing.neighbourhood,
    op.USERS: listing.users,
    op.DIGEST: listing.digest,
    op.SLEEP: curating.sleep,
    op.PIN: curating.pin,
    op.UNPIN: curating.unpin,
    op.RESTORE: curating.restore,
    op.FORGET: erasing.forget,
    op.ERASE: erasing.erase,
    op.PROMISE: relating.promise,
    op.RESOLVE: relating.resolve,
    op.COMMITMENTS: relating.commitments,
    op.AUTOBIOGRAPHY: relating.autobiography,
    op.IMPACT: relating.impact,
    op.RELATIONSHIP: relating.relationship,
    op.CHECK: gating.check,
    op.APPROVE: gating.approve,
    op.ASSEMBLE: chatting.assemble,
    op.CHAT: chatting.chat,
    op.ANALYTICS: analytics.analytics,
    op.EXPORT: moving.export,
    op.IMPORT: moving.import_records,
    op.REBUILD: rebuilding.rebuild,
    op.REBUILD_PROGRESS: rebuilding.progress,
    op.DEAD_LETTERS: dead_letters.list_letters,
    op.RESEND: dead_letters.resend,
    op.VERIFY: verifying.verify,
}


def perform(call: Call, operation: Operation[In, Out], request: In) -> Out:
    started, outcome, result = time.perf_counter(), "ok", None
    try:
        with call.runtime.generations.in_flight.call():
            result = HANDLERS[operation](call, request)
    except Exception as error:
        outcome = type(error).__name__ if isinstance(error, HebbflowError) else "Crash"
        raise
    finally:
        seconds = time.perf_counter() - started
        metrics.REQUESTS.labels(operation.name, outcome).observe(seconds)
        if call.runtime.telemetry.enabled:
            usage = Usage(
                at=clock.now(),
                tenant=request.tenant,
                operation=operation.name,
                interface=call.interface,
                outcome=outcome,
                micros=round(seconds * 1e6),
            )
            if result is not None:
                seen = vars(request) | vars(getattr(result, "prompt", result))
                usage.hits, usage.used = len(seen.get("hits", ())), len(seen.get("used", ()))
                usage.tokens, usage.turns = seen.get("tokens", 0), seen.get("accepted", 0)
                usage.model_calls = seen.get("model_calls", int(operation is op.CHAT))
            call.runtime.telemetry.record(usage)
    return cast(Out, result)
