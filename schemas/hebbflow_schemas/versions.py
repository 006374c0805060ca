"""The format: the version of the journal's envelope, the data folder, the graph and the export."""

from hebbflow_schemas.errors import NeedsUpgrade

FORMAT = 2


def refuse_newer(what: str, version: int) -> None:
    if version > FORMAT:
        raise NeedsUpgrade(
            f"{what} has format {version}, from a newer hebbflow; this one reads up to {FORMAT}. "
            "Nothing was changed. Upgrade hebbflow."
        )
