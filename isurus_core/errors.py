"""Faults that the user can cure. The command prints their text and exits with their status."""


class IsurusError(Exception):
    """A fault whose message names its cause."""

    exit_status = 2


class InputError(IsurusError):
    """A wrong call, or input that cannot be read."""


class NoResultError(IsurusError):
    """The data was read, but cannot give a result."""

    exit_status = 1
