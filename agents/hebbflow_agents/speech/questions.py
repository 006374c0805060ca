"""Which of the speaker's facts a question asks for."""

from hebbflow_agents.speech.reading import HEAD, phrase, plain

_ASKS = {"home": phrase("where (do|did) i (use to )?live"), "employer": phrase("where (do|did) i work")}
_HISTORY = phrase("used? to | previous(ly)? | former(ly)?")


def slots_asked(question: str) -> list[str]:
    return [slot for slot, pattern in _ASKS.items() if pattern.search(plain(question[:HEAD]))]


def asks_history(question: str) -> bool:
    return bool(_HISTORY.search(plain(question[:HEAD])))
