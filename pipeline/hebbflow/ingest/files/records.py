"""Splits a table's lines into cells, so that a stray quote costs one row and not the rest of the file."""

import csv
from collections import deque
from collections.abc import Iterator

Line = tuple[int, str | None]

LONGEST_RECORD = 4 * 2**20


class Records:
    """Iterates the number of each record's first line, with its cells or with what is wrong."""

    def __init__(self, lines: Iterator[Line], delimiter: str, width: int) -> None:
        self._lines, self._delimiter, self._width = lines, delimiter, width
        self._again: deque[Line] = deque()
        self._taken: list[Line] = []
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))

    def __iter__(self) -> Iterator[tuple[int, list[str] | str]]:
        while first := self._next():
            number, line = first
            if line is None or len(line) > LONGEST_RECORD:
                yield number, "is too long for a row of a table."
            else:
                yield number, self._quoted(line) if '"' in line else line.split(self._delimiter)

    def _quoted(self, line: str) -> list[str] | str:
        self._taken = []
        padded = f'{self._delimiter} "' in line and self._delimiter != "\t"
        reader = csv.reader(self._from(line), delimiter=self._delimiter, strict=True, skipinitialspace=padded)
        try:
            return next(reader)
        except csv.Error:
            self._again.extendleft(reversed(self._taken))
        # Many programs write TSV with no quoting at all.
        if self._delimiter == "\t" and len(cells := line.split("\t")) == self._width:
            return cells
        return 'has a quote that is not closed. Inside quoted text, write a quote twice ("").'

    def _from(self, line: str) -> Iterator[str]:
        yield line + "\n"
        size = len(line)
        while size <= LONGEST_RECORD and (more := self._next()):
            self._taken.append(more)
            if more[1] is None:
                return
            size += len(more[1]) + 1
            yield more[1] + "\n"

    def _next(self) -> Line | None:
        return self._again.popleft() if self._again else next(self._lines, None)
