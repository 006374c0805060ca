"""Arguments that many commands share, and opening the memory that they name."""

from typing import TYPE_CHECKING, Annotated

import typer

from hebbflow.memory import Memory, is_url

if TYPE_CHECKING:
    from hebbflow.settings import Settings

User = Annotated[str, typer.Argument(help="The user's id.")]
Data = Annotated[str | None, typer.Option("--data", help="A folder or a URL. Default: HEBBFLOW_DATA.")]
Tenant = Annotated[str | None, typer.Option("--tenant", help="The tenant.")]
Agent = Annotated[str | None, typer.Option("--agent", help="The agent.")]
Conversation = Annotated[str | None, typer.Option("--conversation", help="A conversation's id.")]
At = Annotated[str | None, typer.Option("--at", help="The clock of the call, in ISO 8601. Default: now.")]
AsOf = Annotated[str | None, typer.Option("--as-of", help="Only what had been said by then.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")]
Reimport = Annotated[bool, typer.Option("--reimport", help="Accept what was said before an erasure.")]


def settings_for(data: str | None) -> "Settings":
    from hebbflow.settings import load_settings

    return load_settings({"data": data} if data else {})


def opened(data: str | None, tenant: str | None = None, *, migrating: bool = False) -> Memory:
    """A server if the location is a URL; else Kafka and its stores if they are set; else the folder."""
    settings = settings_for(data)
    if is_url(settings.data):
        return Memory(settings.data, tenant=tenant)
    from hebbflow.bootstrap import open_runtime
    from hebbflow.local import Local

    return Memory._over(Local(open_runtime(settings, migrating=migrating), "cli"), settings.limits, tenant)
