"""Whose memory a tool call reaches: the configuration's user, or the key's."""

from dataclasses import dataclass
from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from hebbflow.api.client.memory import Backend
from hebbflow.api.http.access import Access
from hebbflow.api.http.refusals import crashes_hidden
from hebbflow_schemas import operations as op
from hebbflow_schemas.errors import HebbflowError
from hebbflow_schemas.limits import Limits
from hebbflow_schemas.operations import In, Operation, Out
from hebbflow_schemas.parsing import parse
from hebbflow_schemas.results import AddReport


@dataclass(frozen=True)
class Whose:
    """A part that is None is left to the key, or to its default."""

    tenant: str | None
    user_id: str | None
    agent_id: str | None


@dataclass(frozen=True)
class Binding:
    backend: Backend
    whose: Whose
    limits: Limits
    access: Access | None = None
    """None over stdio, where whoever started the process already holds its settings."""

    def add(self, call: Context[Any, Any], **turn: Any) -> AddReport:
        turn |= {"user_id": self.whose.user_id, "agent_id": self.whose.agent_id}
        report = self.run(call, op.ADD_TURNS, turns=[turn], source="mcp")
        for rejection in report.rejected:
            raise ToolError(rejection.reason)
        return report

    def run(self, call: Context[Any, Any], operation: Operation[In, Out], **arguments: Any) -> Out:
        fixed = {
            name: value for name, value in vars(self.whose).items() if name in operation.request.model_fields
        }
        fields = {name: value for name, value in (arguments | fixed).items() if value is not None}
        try:
            with crashes_hidden(operation.name, None):
                if self.access and (request := call.request_context.request) is not None:
                    fields = self.access.confine(key := request.state.key, operation, fields)
                    self.access.audit(
                        key, operation, asked := parse(operation.request, fields, self.limits), None
                    )
                    return self.access.screen(key, asked, self.backend.call(operation, fields))
                return self.backend.call(operation, fields)
        except HebbflowError as error:
            raise ToolError(str(error)) from None
