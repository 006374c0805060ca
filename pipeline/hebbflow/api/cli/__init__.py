"""The `hebbflow` command. Each command imports what it needs when it runs, so `--help` loads no driver."""

import sys

import typer

from hebbflow.api.cli import admin, demo, identity, ingest, memories, monitoring, processes
from hebbflow.api.cli.output import complain
from hebbflow_schemas.errors import HebbflowError

app = typer.Typer(
    help="Long-term memory for chat platforms. HEBBFLOW_DATA names its folder, or a server's URL.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so users' text
    rich_markup_mode=None,
)
for commands in (demo, ingest, memories, identity, admin, processes, monitoring):
    app.add_typer(commands.app)


def main() -> None:
    try:
        app()
    except HebbflowError as error:
        complain(f"hebbflow: {error}")
        sys.exit(1)
