"""Printing. Users' text stays text: it can neither move the cursor nor be taken for markup."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic_core import to_jsonable_python

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def say(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(_CONTROL.sub("\ufffd", text).encode(encoding, "replace").decode(encoding), flush=True)


def complain(text: str) -> None:
    print(_CONTROL.sub("\ufffd", text), file=sys.stderr)


def show(result: Any, as_json: bool, lines: Iterable[str]) -> None:
    if as_json:
        result = list(result) if isinstance(result, Iterator) else result  # so that its errors stay its own
        print(json.dumps(to_jsonable_python(result)))
    else:
        for line in lines:
            say(line)


def one_line(text: str) -> str:
    return " ".join(text.split())


@contextmanager
def progress(description: str) -> Iterator[Callable[..., None]]:
    """A bar on standard error, if that is a terminal. What it gives takes `Progress.update`'s fields."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(description, total=None)
        yield lambda **fields: bar.update(task, **fields)
