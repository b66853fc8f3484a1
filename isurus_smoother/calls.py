"""What the public functions share: their arguments are checked, and data in memory is read as a file would be."""

import inspect
import json
import os
import re
import reprlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from functools import cache, wraps
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar

import numpy as np
from pydantic import Field, PlainValidator, TypeAdapter, ValidationError

from isurus_core.errors import InputError, IsurusError, out_of_memory
from isurus_core.mission.files import dump_yaml
from isurus_core.threads import one_thread
from isurus_smoother.results.folders import as_seen_from_anywhere

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike) and "\0" not in os.fspath(given)


def _is_table(given: object) -> bool:
    return isinstance(given, Mapping) or hasattr(given, "columns")


def _either(wanted: str, is_data: Callable[[object], bool] = lambda _: False) -> PlainValidator:
    def check(given: object) -> object:
        if not (_is_path(given) or is_data(given)):
            raise ValueError(f"should be {wanted}")
        return given

    return PlainValidator(check)


def texts(given: Any) -> list[str]:
    items = list(given) if isinstance(given, Iterable) and not _is_path(given) and not _is_table(given) else [given]
    if not all(map(_is_path, items)):
        raise ValueError("should be a text or a path, or a list of them")
    return list(map(os.fspath, items))


_Path = str | os.PathLike[str]
PathText = Annotated[_Path, _either("a path")]
Several = Annotated[_Path | Iterable[_Path], PlainValidator(texts)]
Keys = Annotated[_Path | Mapping[str, Any], _either("a path or a dictionary", lambda given: isinstance(given, Mapping))]
Tables = Annotated[
    _Path | Mapping[str, Any],
    _either("a path, or a dictionary with a DataFrame for each stream", lambda given: isinstance(given, Mapping)),
]
OneTable = Annotated[Any, _either("a path or a DataFrame", _is_table)]
Accuracy = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def checked(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Holds each argument to its annotation. A wrong call, or a file that cannot be opened, is an InputError.

    BLAS has one thread during the call.
    """
    signature = inspect.signature(function)
    names = [name for name in signature.parameters if name != "self"]

    @cache
    def adapter(name: str) -> TypeAdapter[Any]:
        return TypeAdapter(signature.parameters[name].annotation)

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise InputError(f"{function.__name__}: {error}; it takes {', '.join(names)}") from None
        for name in (name for name in names if name in bound.arguments):
            given = bound.arguments[name]
            try:
                bound.arguments[name] = adapter(name).validate_python(given)
            except ValidationError as error:
                wanted = re.sub("^(Input|Value error,) ", "", error.errors()[0]["msg"])
                shown = f"a {type(given).__name__}" if _is_table(given) else reprlib.repr(given)
                raise InputError(f"{name} {wanted}, not {shown}") from None
        try:
            with one_thread():
                return function(*bound.args, **bound.kwargs)
        except OSError as error:
            raise InputError(str(error)) from error
        except MemoryError as error:
            raise out_of_memory() from error

    return call


def library(name: str) -> Any:
    """pandas or xarray, which a vehicle has no need of."""
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f"this needs {name}: install isurus with its extra [netcdf]") from None


class Files:
    """Gives a path for each input. What is in memory is saved first, so that it meets the very checks that files do."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def keys(self, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return None if given is None else Path(given)
        keys = json.loads(_as_json(given, "the mission"))
        path = self._scratch / "mission.yaml"
        path.write_text(dump_yaml(as_seen_from_anywhere(keys)), encoding="utf-8")
        return path

    def geojson(self, given: Any) -> Path:
        if not isinstance(given, Mapping):
            return Path(given)
        path = self._scratch / "area.geojson"
        path.write_text(_as_json(given, "the area"), encoding="utf-8")
        return path

    def table(self, given: Any, name: str) -> Any:
        if not _is_table(given):
            return None if given is None else Path(given)
        return _saved(given, self._scratch / f"{name}.csv")

    def log(self, given: Any, name: str = "dive") -> Path:
        if not isinstance(given, Mapping):
            return Path(given)
        folder = self._scratch / name
        folder.mkdir()
        for stream, table in given.items():
            if not (isinstance(stream, str) and re.fullmatch(r"\w[\w .-]{0,99}", stream) and _is_table(table)):
                raise InputError(
                    f"the log's {stream!r} is not a named table: give one for each stream, as in {{'attitude': frame}}"
                )
            _saved(table, folder / f"{stream.removesuffix('.csv')}.csv")
        return folder


@contextmanager
def files() -> Iterator[Files]:
    with tempfile.TemporaryDirectory(prefix="isurus-") as scratch:
        try:
            yield Files(Path(scratch))
        except IsurusError as error:  # the folder means nothing to the caller, and is about to go
            error.args = (str(error).replace(f"{scratch}/", ""),)
            raise


def _as_json(keys: Mapping[str, Any], subject: str) -> str:
    try:
        return json.dumps(keys, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{subject} must hold only what its file could: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64):
        return np.datetime_as_string(value, "us", "UTC")
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"it has a {type(value).__name__}")


def _saved(table: Any, path: Path) -> Path:
    pandas = library("pandas")
    try:
        frame = pandas.DataFrame(table)
        if frame.index.name is None and frame.index.dtype.kind in "Mm":
            frame = frame.rename_axis("time")
        frame = frame.reset_index(drop=not any(name and name not in frame for name in frame.index.names))
    except (TypeError, ValueError) as error:
        raise InputError(f"{path.stem} is not a table: {error}") from None
    for number, (_, column) in enumerate(list(frame.items())):
        if getattr(column.dtype, "tz", None):
            column = column - pandas.Timestamp(0, tz="UTC")
        if column.dtype.kind == "m":
            frame.isetitem(number, column / pandas.Timedelta(seconds=1))
        elif column.dtype.kind == "b":
            frame.isetitem(number, column.astype("Int8"))
    frame.to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%S.%f")
    return path
