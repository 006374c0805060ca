"""Whether a text names a language model. What must outlive a change of model may not."""

import re

_ALSO_A_WORD = "(?:claude|gemini|llama|mistral|grok|bard|gemma|phi|copilot)"
_MODEL = re.compile(
    rf"""\b(?: chatgpt | gpt\w{{0,3}} | openai | anthropic | deepmind | deepseek | qwen\d? | mixtral | llms?
      | language\ models? | (?:as|am|i'm|being)\ (?:just\ |only\ )?an\ ai | ai\ (?:model|assistant)
      | {_ALSO_A_WORD}[-\ ]?(?:v?\d(?!\ ?[ap]m)|opus|sonnet|haiku|pro|flash|ultra|large|model|ai)
      | (?:google|meta|microsoft|github|i\ am|i'm|powered\ by|running\ on)(?:'s)?\ {_ALSO_A_WORD} )\b""",
    re.I | re.X,
)


def names_a_model(text: str) -> bool:
    """A friend called Claude is no model."""
    return _MODEL.search(text) is not None
