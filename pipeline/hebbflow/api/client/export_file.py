"""An export file: a header line, one line for each record, and a trailer that shows it is whole."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.versions import FORMAT

NAME = "hebbflow-export"


def write_export(path: Path, records: Iterable[str]) -> int:
    """The file appears only once it is complete. Returns the number of records."""
    draft, checksum, count = Path(f"{path}.part"), sha256(), 0
    try:
        draft.touch(mode=0o600)
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            print(json.dumps({"format": NAME, "version": FORMAT}), file=file)
            for count, record in enumerate(records, 1):  # noqa: B007
                checksum.update(record.encode())
                print(record, file=file)
            print(json.dumps({"records": count, "sha256": checksum.hexdigest()}), file=file)
            file.flush()
            os.fsync(file.fileno())  # it may be about to replace the only other backup
        draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    return count


def read_export(path: Path) -> Iterator[str]:
    """The whole file is checked before its first record is given."""
    for _ in _records(path):
        pass
    return _records(path)


def _records(path: Path) -> Iterator[str]:
    checksum, count = sha256(), 0
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = filter(None, (line.strip(" \t\r\n") for line in file))
            header = _object(next(lines, ""))
            if header.get("format") != NAME:
                raise InvalidInput(f"{path} is not a hebbflow export; use `hebbflow ingest` for chat logs")
            if header.get("version") not in range(1, FORMAT + 1):
                raise InvalidInput(
                    f"{path} has format {header.get('version')}, from a newer hebbflow; upgrade"
                )
            last = next(lines, "")
            for line in lines:
                checksum.update(last.encode())
                count += 1
                yield last
                last = line
    except (OSError, UnicodeDecodeError) as error:
        raise InvalidInput(f"cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
    if _object(last) != {"records": count, "sha256": checksum.hexdigest()}:
        raise InvalidInput(
            f"{path} is cut short or has been changed: its last line does not match its records"
        )


def _object(line: str) -> dict[str, object]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
