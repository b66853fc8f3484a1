"""After the dive: smoothing, georeferencing, exports and the report. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING, Any

from isurus_core.errors import InputError, IsurusError, NoResultError

if TYPE_CHECKING:
    from isurus_smoother.api import Result, smooth
    from isurus_smoother.stored import StoredResult, open_result

__all__ = ["InputError", "IsurusError", "NoResultError", "Result", "StoredResult", "open_result", "smooth"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that a node or a worker that needs one module does not load them all."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from isurus_smoother import api, stored

    return getattr(api if name in ("Result", "smooth") else stored, name)
