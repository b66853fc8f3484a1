"""Recordings, read into a `Log`."""

from isurus_core.readers.from_tables import read_table
from isurus_core.readers.recording import read_log, read_series

__all__ = ["read_log", "read_series", "read_table"]
