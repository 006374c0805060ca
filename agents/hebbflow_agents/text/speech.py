"""What of a message was said. Inline data and a model's reasoning were not, and are nobody's history."""

import re

_DATA_URL = re.compile(r"data:([\w.+-]{1,40})/[\w.+-]{1,80}(?:;[\w=.-]{1,40}){0,4};base64,[\w+/=%-]+")
_ENCODED = re.compile(
    r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{400,}|(?:[A-Za-z0-9+/]{60,100}\r?\n){6,}[A-Za-z0-9+/]*)={0,2}"
)
_PLUMBING = re.compile(
    r"<(think|thinking|reasoning|tool_call|tool_response|tool_result|function_calls)>.*?(?:</\1>|\Z)", re.S
)


def speech_in(text: str, role: str) -> str:
    """The text with a short name in place of each piece of data, and without an assistant's workings."""
    if role == "assistant" and "<" in text and (spoken := _PLUMBING.sub("", text)) != text:
        text = spoken.strip()
    text = _DATA_URL.sub(r"[\1]", text) if "base64," in text else text
    return _ENCODED.sub(_named, text) if len(text) >= 360 else text


def _named(run: re.Match[str]) -> str:
    """Encoded data uses most of its alphabet. A scream or a gene does not."""
    return "[data]" if len(set(run[0])) > 40 else run[0]
