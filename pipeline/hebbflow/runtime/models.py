"""The models of one runtime. Each is loaded when it is first used, so opening or rebuilding loads none."""

from functools import cache, cached_property, partial

from hebbflow.journal.catalog import Catalog
from hebbflow.models.embedders import Embedder, SameWidth, open_embedder, open_encoder
from hebbflow.models.reader import Reader
from hebbflow.settings import Settings
from hebbflow.telemetry.logs import log
from hebbflow_schemas.errors import Misconfigured


class Models:
    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self._settings, self._catalog = settings, catalog
        self._encoder = partial(open_encoder, threads=settings.threads)
        self.embedder = cache(self._embedder)

    @cached_property
    def reader(self) -> Reader:
        rules, embedder = self._settings.reader, self._catalog.generations[0].embedder
        name = rules.model if rules.model != "auto" else "static" if embedder == "static" else "multilingual"
        if rules.model == "auto" and name != embedder:
            try:  # a memory that has worked with no download must go on working
                self._encoder(name).encode(["probe"])
            except Misconfigured as error:
                log.warning("the static reader stands in for the multilingual one", cause=str(error))
                name = "static"
        return Reader(name, self._encoder(name), rules)

    def _embedder(self, name: str) -> Embedder:
        def stored_width() -> int | None:
            return next((g.dimensions for g in self._catalog.generations if g.embedder == name), None)

        return SameWidth(open_embedder(name, self._settings), stored_width)
