"""Turns from the files that people have: tables, JSON, message lists and chat exports."""

from hebbflow.ingest.files.options import FORMATS, ReadOptions
from hebbflow.ingest.files.reader import read_turns
from hebbflow.ingest.files.reused_ids import ReusedIds
from hebbflow.ingest.files.rows import Read

__all__ = ["FORMATS", "Read", "ReadOptions", "ReusedIds", "read_turns"]
