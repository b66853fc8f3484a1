"""Numba, with a cache that the build fills and that a read-only install can still read. Import Numba through here.

Numba's public API reads no cache from a folder that it cannot write, and cannot skip the costs that the classes
here save. So those use its internals, and `pyproject.toml` allows only tested releases.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numpy as np

from isurus_core.progress import Advance, progress

# Numba imports `coverage` if it finds it, and crashes on a release before 7.6.1, such as Ubuntu's.
_coverage = sys.modules.pop("coverage", None)
sys.modules["coverage"] = None  # type: ignore[assignment]
try:
    import llvmlite.binding as llvm
    import numba
    from numba.core import caching, codegen, compiler
    from numba.core.runtime import rtsys
finally:
    del sys.modules["coverage"]
    if _coverage:
        sys.modules["coverage"] = _coverage

__all__ = ["OnlyCalled", "compiling_shown", "for_types_of", "jit", "numba"]

Function = TypeVar("Function", bound=Callable[..., Any])
_FUNCTIONS_OF_A_DIVE = 220  # about so many are compiled, with Numba's own


def jit(function: Function, **options: Any) -> Function:
    """`numba.njit`, kept between runs."""
    options["no_cfunc_wrapper"] = True  # nothing calls it from C
    options.setdefault("pipeline_class", _Whole)
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    if numba.extending.is_jitted(dispatcher):  # not under NUMBA_DISABLE_JIT
        cast(Any, dispatcher)._cache = _Cache(function)
    return cast(Function, dispatcher)


def for_types_of(function: Function, *arguments: Any) -> Function:
    """A `jit` function that no longer checks its arguments, which must have the types and layouts of these.

    It is for a call at every tick, where finding the types of records and tuples takes longer than the work.
    """
    if not numba.extending.is_jitted(function):  # under NUMBA_DISABLE_JIT
        return function
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))


class _Shown(numba.core.event.Listener):  # type: ignore[misc,name-defined]
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._advance: Advance | None = None
        self._done = 0

    def on_start(self, event: Any) -> None:
        self._advance = self._advance or self._stack.enter_context(progress("Compiling, this once"))

    def on_end(self, event: Any) -> None:
        assert self._advance
        self._done += 1
        self._advance(min(self._done / _FUNCTIONS_OF_A_DIVE, 1.0))


@contextmanager
def compiling_shown() -> Iterator[None]:
    """A bar, should the estimators turn out to need compiling."""
    with ExitStack() as stack, numba.core.event.install_listener("numba:compile", _Shown(stack)):
        yield


class _Unassembled(codegen.JITCodeLibrary):
    """Code that stays as LLVM's source, until a caller links it in."""

    codegen: Any = SimpleNamespace(set_env=lambda name, env: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class OnlyCalled(compiler.Compiler):
    """A `pipeline_class` for functions that only compiled code calls.

    Numba would optimise and assemble each with all that it calls, at every level, and that is a third of its time.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Unassembled(self.state.targetctx.codegen(), "kernel")


class _Closed(codegen.JITCodeLibrary):
    """A kernel's arguments are many words, and LLVM drops the unused ones only if nothing else can call it."""

    def _optimize_final_module(self) -> None:
        for function in cast(Any, self)._final_module.functions:
            if function.linkage.name == "linkonce_odr" and "isurus" in function.name:
                function.linkage = "internal"
        super()._optimize_final_module()


class _Whole(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Closed(self.state.targetctx.codegen(), "whole")
        self.state.library.enable_object_caching()


class _BesideSource(caching._CacheLocator):
    """Unlike Numba's own, it needs no right to write, and follows the links of `colcon build --symlink-install`."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file, self._line = file, function.__code__.co_firstlineno

    def get_cache_path(self) -> str:
        return str(Path(self._py_file).resolve().with_name("__pycache__"))

    def get_source_stamp(self) -> bytes:
        """A build has libraries of its own, and Numba checks only its own release."""
        return hashlib.sha256(Path(self._py_file).read_bytes() + np.__version__[:2].encode()).digest()

    def get_disambiguator(self) -> str:
        return str(self._line)

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> "_BesideSource":
        return cls(py_func, py_file)


class _LateBitcode(caching.CompileResultCacheImpl):
    """Loads machine code alone. Parsing its source takes twice as long, and serves only a caller that is compiled."""

    def rebuild(self, target_context: Any, payload: Any) -> Any:
        (name, kind, (machine_code, bitcode)), described, *rest = payload
        entries = described.llvm_func_name, described.llvm_cpython_wrapper_name  # Numba learns them from the source
        outline = llvm.parse_assembly("".join(f'define void @"{entry}"() {{ ret void }}\n' for entry in entries))
        loaded = super().rebuild(target_context, ((name, kind, (machine_code, outline.as_bitcode())), described, *rest))
        loaded.library._get_module_for_linking = cache(partial(llvm.parse_bitcode, bitcode))
        return loaded


class _QuickCache(caching.FunctionCache):
    _impl_class = _LateBitcode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports its whole compiler. Compiled code needs only the runtime.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)  # type: ignore[attr-defined]


class _Cache(_QuickCache):
    """What is not beside the source, and cannot be put there, goes to the user's cache if there is one."""

    class _impl_class(_LateBitcode):
        _locator_classes = (_BesideSource,)  # type: ignore[assignment]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = None
        with suppress(OSError, RuntimeError):
            found = super().load_overload(sig, target_context)
        if found is None and self._is_elsewhere():
            with suppress(OSError, RuntimeError):  # the second is Numba's, when no folder can be written
                found = _QuickCache(self._py_func).load_overload(sig, target_context)
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, RuntimeError):
            if self._is_elsewhere():
                caching.FunctionCache(self._py_func).save_overload(sig, data)
            else:
                super().save_overload(sig, data)

    def _is_elsewhere(self) -> bool:
        folder = Path(self.cache_path)
        return "NUMBA_CACHE_DIR" in os.environ or not os.access(folder if folder.exists() else folder.parent, os.W_OK)
