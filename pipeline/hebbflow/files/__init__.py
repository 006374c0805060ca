"""Turns from the files that people have: tables, JSON, message lists and chat exports."""

from hebbflow.files.options import FORMATS, ReadOptions
from hebbflow.files.reader import read_turns
from hebbflow.files.rows import Read

__all__ = ["FORMATS", "Read", "ReadOptions", "read_turns"]
