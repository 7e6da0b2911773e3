"""Readers and writers of reference files. A reader, and its library, load when its format is met.

A file is unpacked and decoded into an `InputFile`. One of the `readers` cuts it into records, most through `mapping`.
"""

from picodex.formats.folders import input_files
from picodex.formats.reading import NoRecordsError, read, read_bytes
from picodex.formats.writers.rows import Row
from picodex.formats.writing import Format, Written, encode, write

__all__ = ["Format", "NoRecordsError", "Row", "Written", "encode", "input_files", "read", "read_bytes", "write"]
