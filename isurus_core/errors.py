"""Faults that the user can cure. The command prints their text and exits with their status."""

from pathlib import Path


class IsurusError(Exception):
    """A fault whose message names its cause."""

    exit_status = 2

    def naming(self, path: Path) -> str:
        """For a finding, which is handed on with a result, and so gives that file without its folder."""
        return str(self).replace(str(path), path.name)


class InputError(IsurusError):
    """A wrong call, or input that cannot be read."""


class NoResultError(IsurusError):
    """The data was read, but cannot give a result."""

    exit_status = 1


def out_of_memory() -> NoResultError:
    """What the user is told in place of a MemoryError."""
    return NoResultError(
        "this machine's memory is too small for the input: work on a part of it at a time, such as with edits.window"
    )
