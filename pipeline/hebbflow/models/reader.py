"""The reader: an encoder, and the heads that were fitted on it."""

from collections.abc import Sequence
from functools import cached_property

from hebbflow.models.embedders import Encoder, Matrix
from hebbflow.models.fitted import edition, fitted
from hebbflow_agents.reader import statements
from hebbflow_agents.reader.intent import Intent, intent_of
from hebbflow_agents.reader.network import Encoded
from hebbflow_agents.reader.statements import Unread
from hebbflow_agents.rules import ReaderRules
from hebbflow_schemas.readings import Reading


class Reader:
    def __init__(self, name: str, encoder: Encoder, rules: ReaderRules) -> None:
        self.name, self.encoder, self._rules = name, encoder, rules

    @cached_property
    def id(self) -> str:
        """What the journal calls it. A turn that has another's reading is read again."""
        return f"{self.name}-{edition(f'reader-{self.name}')}"

    def read(self, turns: Sequence[Unread]) -> list[Reading]:
        return statements.read(self.id, fitted(f"reader-{self.name}"), turns, self._rules) if turns else []

    def intent(self, message: str, *, by_assistant: bool = False) -> tuple[Intent, Matrix]:
        """Also gives the message's vector, which is the embedder's too where they share a model."""
        vectors, (tokens,) = self.encoder.encode([message])
        encoded = Encoded(message, [((0, len(message)), tokens)], by_assistant)
        return intent_of(fitted(f"reader-{self.name}"), encoded), vectors[0]
