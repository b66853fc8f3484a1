"""Tables of text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isurus_core.errors import InputError


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), text: Sequence[str] = ()
) -> dict[str, NDArray[Any]]:
    """`time` in seconds and the named columns, in order of time. Those in `text` are strings, the rest floats."""
    try:
        frame = pd.read_csv(path, dtype=dict.fromkeys(text, str))
        if frame["time"].dtype.kind not in "if":
            frame["time"] = (pd.to_datetime(frame["time"], utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        frame = frame.sort_values("time", kind="stable")
        names = ["time", *required, *(name for name in optional if name in frame)]
        return {name: np.array(frame[name], str if name in text else float) for name in names}
    except KeyError as error:
        raise InputError(f"{path} has no column {error}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
