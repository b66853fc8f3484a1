"""The stamp of a message that has not been decoded."""

from struct import unpack_from


def stamp_ns_of(data: bytes) -> int:
    """The stamp of a CDR message that begins with a header."""
    seconds, nanoseconds = unpack_from("<iI" if data[1] else ">iI", data, 4)
    return int(seconds * 10**9 + nanoseconds)
