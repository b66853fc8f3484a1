"""After the dive: smoothing, georeferencing, exports and the report. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING, Any

from isurus_core.errors import InputError, IsurusError, NoResultError

if TYPE_CHECKING:
    from isurus_smoother.api import Result, smooth

__all__ = ["InputError", "IsurusError", "NoResultError", "Result", "smooth"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that a node or a worker that needs one module does not load them all."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from isurus_smoother import api

    return getattr(api, name)
