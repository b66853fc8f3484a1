"""The two loops in which the estimators spend most of their time, written out for the processor's vector registers.

A state has some tens of numbers. The compiler's own vector loops are made for thousands: on so few, their tests for
overlap and their remainders take longer than the work, and they are slow to compile. The arrays must be contiguous,
and must not overlap unless they are the same.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir

from isurus_core.arrays import Floats
from isurus_core.jit import numba

LANES = 8  # a line of the cache; a narrower processor takes them in parts
_NUMBER, _VECTOR = ir.DoubleType(), ir.VectorType(ir.DoubleType(), LANES)
_FUSED = ("contract",)
_types, _cgutils = numba.types, numba.core.cgutils


def combine(target: Floats, factors: tuple[float, ...], rows: tuple[Floats, ...]) -> None:
    """`target` gets the sum of the rows, each times its factor."""
    target[:] = sum(factor * row[: len(target)] for factor, row in zip(factors, rows, strict=True))


def dot(first: Floats, second: Floats) -> float:
    return float(first @ second[: len(first)])


def padded(size: int) -> int:
    return size + -size % LANES


def aligned_zeros(*shape: int) -> Floats:
    """They begin with a line of the cache. Rows of a `padded` size then all do, and are nearly twice as fast."""
    room = np.zeros(math.prod(shape) + LANES)
    first = -room.ctypes.data // room.itemsize % LANES
    return room[first : first - LANES].reshape(shape)


def _is_row(*kinds: Any) -> bool:
    return all((kind.dtype, kind.ndim, kind.layout) == (_types.float64, 1, "C") for kind in kinds)


def _walk(builder: Any, *rows: Any) -> Iterator[tuple[Any, list[Any]]]:
    """Emits the caller's code in two loops: over the first row's vectors, and over the numbers that remain."""
    count = rows[0].nitems
    whole = builder.and_(count, count.type(-LANES))
    for kind, begin, end, step in ((_VECTOR, count.type(0), whole, LANES), (_NUMBER, whole, count, 1)):
        with _cgutils.for_range_slice(builder, begin, end, count.type(step)) as (index, _):
            yield kind, [builder.bitcast(builder.gep(row.data, [index]), kind.as_pointer()) for row in rows]


def _in_each_lane(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, _cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_cgutils.int32_t, LANES)(None))


@numba.extending.type_callable(combine)
def _type_combine(context: Any) -> Callable[..., Any]:
    return lambda target, factors, rows: _types.none if _is_row(target, *rows) else None


@numba.extending.lower_builtin(combine, _types.Array, _types.UniTuple, _types.UniTuple)
def _lower_combine(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    numbers, given = (_cgutils.unpack_tuple(builder, each) for each in arguments[1:])
    factors = {_NUMBER: numbers, _VECTOR: [_in_each_lane(builder, number) for number in numbers]}
    rows = [context.make_array(signature.args[0])(context, builder, row) for row in (arguments[0], *given)]
    for kind, (target, *sources) in _walk(builder, *rows):
        terms = (
            builder.fmul(factor, builder.load(source, align=8), flags=_FUSED)
            for factor, source in zip(factors[kind], sources, strict=True)
        )
        builder.store(reduce(partial(builder.fadd, flags=_FUSED), terms), target, align=8)
    return context.get_dummy_value()


@numba.extending.type_callable(dot)
def _type_dot(context: Any) -> Callable[..., Any]:
    return lambda first, second: _types.float64 if _is_row(first, second) else None


@numba.extending.lower_builtin(dot, _types.Array, _types.Array)
def _lower_dot(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows = [context.make_array(signature.args[k])(context, builder, arguments[k]) for k in (0, 1)]
    sums = {kind: _cgutils.alloca_once_value(builder, kind(None)) for kind in (_VECTOR, _NUMBER)}
    for kind, pointers in _walk(builder, *rows):
        product = builder.fmul(*(builder.load(pointer, align=8) for pointer in pointers), flags=_FUSED)
        builder.store(builder.fadd(builder.load(sums[kind]), product, flags=_FUSED), sums[kind])
    lanes = builder.load(sums[_VECTOR])
    declared = ir.FunctionType(_NUMBER, [_NUMBER, _VECTOR])
    add_up = _cgutils.get_or_insert_function(builder.module, declared, f"llvm.vector.reduce.fadd.v{LANES}f64")
    return builder.call(add_up, [builder.load(sums[_NUMBER]), lanes], fastmath=("reassoc",))
