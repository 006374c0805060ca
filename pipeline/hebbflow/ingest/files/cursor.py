"""Walks a JSON document of any size, one value at a time.

The standard parser reads each value. ijson gives no line numbers, and stops at half a surrogate pair, which
real exports hold.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from hebbflow.ingest.files.decoding import REMARKS
from hebbflow_schemas.errors import InvalidInput, TooLarge

_SPACE = re.compile(r"[\s\ufeff]*")
_DECODER = json.JSONDecoder(strict=False)
_LONGEST_TOKEN = 16


class Cursor:
    def __init__(self, name: str, text: Iterator[str]) -> None:
        self._name, self._text = name, text
        self._buffer, self._at, self._line = "", 0, 1
        self._fault: InvalidInput | None = None
        self.taken = 0

    @property
    def place(self) -> str:
        return f"{self._name} line {self._line}"

    def next_character(self) -> str:
        """The next one that is not white space, without taking it. Empty at the end."""
        while space := _SPACE.match(self._buffer, self._at):
            self._move(space.end())
            if self._at < len(self._buffer) or not self._fill(1):
                break
        if self._fault and self._at == len(self._buffer):
            raise self._fault
        return self._buffer[self._at : self._at + 1]

    def next_document(self) -> str:
        """Like `next_character`, past the comments and Markdown fences around a document."""
        while (start := self.next_character()) and any(remark[0] == start for remark in REMARKS):
            while (end := self._buffer.find("\n", self._at)) < 0:
                self._move(len(self._buffer))
                if not self._fill(1):
                    return self.next_character()
            self._move(end)
        return start

    def at_end(self) -> bool:
        try:
            return not self.next_document()
        except InvalidInput:
            return True  # the next read raises it again

    def take(self, expected: str) -> None:
        if (found := self.next_character()) != expected:
            cause = f"is not JSON: expected {expected!r}" if found else "is cut off"
            raise InvalidInput(f"{self.place}: {cause}.")
        self._move(self._at + 1)

    def members(self, brackets: str) -> Iterator[None]:
        """Stops before each member of the array or object that starts here. A last comma is forgiven."""
        self.take(brackets[0])
        while self.next_character() != brackets[1]:
            yield None
            if self.next_character() != brackets[1]:
                self.take(",")
        self.take(brackets[1])

    def value(self, longest: int) -> Any:
        """Takes the value that starts here. After an error the cursor has not moved."""
        self.next_character()
        while True:
            held = len(self._buffer) - self._at
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
                number_may_go_on = isinstance(value, int | float) and end + _LONGEST_TOKEN > len(self._buffer)
                if number_may_go_on and self._fill(1):
                    continue
                if end - self._at <= longest:
                    self._move(end)
                    return value
            except json.JSONDecodeError as error:
                line = self._line + self._buffer.count("\n", self._at, error.pos)
                unfinished = error.msg.startswith("Unterminated") or error.pos + _LONGEST_TOKEN > len(
                    error.doc
                )
                if not unfinished:
                    raise InvalidInput(f"{self._name} line {line}: is not JSON: {error.msg}.") from None
                if held <= longest:
                    if self._fill(min(held, longest - held + 1)):
                        continue
                    cause = f"{self._name} line {line}: is cut off, or is not JSON: {error.msg}."
                    raise self._fault or InvalidInput(cause) from None
            except (RecursionError, ValueError):
                raise InvalidInput(
                    f"{self.place}: is nested too deeply or holds a huge number. "
                    "If it is a tree of messages, export it as a flat list."
                ) from None
            raise TooLarge(
                f"{self.place}: holds a value of more than {longest} characters. "
                "Export fewer messages at a time."
            )

    def _move(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self.taken += to - self._at
        self._at = to

    def _fill(self, least: int) -> bool:
        """A fault of the stream waits until what came before it has been read."""
        more: list[str] = []
        try:
            for chunk in self._text:
                more.append(chunk)
                if (least := least - len(chunk)) <= 0:
                    break
        except InvalidInput as fault:
            self._fault = fault
        if more:
            self._buffer, self._at = "".join([self._buffer[self._at :], *more]), 0
        return bool(more)
