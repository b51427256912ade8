"""Twelve numbers that a kernel keeps in the processor's vector registers, and arithmetic on them.

numba uses those registers only for long loops, and a loop over an HMM's states is short. The intrinsics can be called
from kernels only. Arrays must be of float64 and in C order; `at` counts their cells, and is not checked. After a change
here, delete the kept machine code (`*.nbi`) of the modules that use them: numba looks only at a kernel's own file.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

from attributes.track import Floats

REGISTERS, EACH = 3, 4
LANES = REGISTERS * EACH
VECTOR = ir.VectorType(ir.DoubleType(), EACH)
VECTORS = ir.ArrayType(VECTOR, REGISTERS)
"""LLVM would take one vector of twelve apart, since that is no power of two."""


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, VECTORS)


lanes = LanesType()


def intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    """numba's decorator. Kernels call the result without the first argument, which mypy cannot know."""
    return extending.intrinsic(typer)


def padded(table: Floats) -> Floats:
    """The table with zeros added to each row, up to a whole number of lanes."""
    out = np.zeros((*table.shape[:-1], table.shape[-1] + -table.shape[-1] % LANES))
    out[..., : table.shape[-1]] = table
    return out


def address(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    cells = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(cells, [at]), VECTORS.as_pointer())


def by_register(build: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that does to each register of two lanes what `build` does to two vectors."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: list) -> Any:
        registers = ([builder.extract_value(one, at) for one in arguments] for at in range(REGISTERS))
        return cgutils.pack_array(builder, [build(builder, *vectors) for vectors in registers])

    return generate


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: list) -> Any:
        return builder.load(address(context, builder, array, *arguments), align=8)

    return lanes(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, at: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: list) -> None:
        builder.store(arguments[2], address(context, builder, array, *arguments[:2]), align=8)

    return types.void(array, types.int64, lanes), generate


@intrinsic
def repeated(_: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: list) -> Any:
        first = builder.insert_element(VECTOR(None), arguments[0], ir.IntType(32)(0))
        vector = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), EACH)(None))
        return cgutils.pack_array(builder, [vector] * REGISTERS)

    return lanes(types.float64), generate


# "contract" lets a product and the sum that takes it become one instruction.
@intrinsic
def plus(_: Any, a: Any, b: Any) -> Any:
    return lanes(lanes, lanes), by_register(lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))


@intrinsic
def times(_: Any, a: Any, b: Any) -> Any:
    return lanes(lanes, lanes), by_register(lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))


@intrinsic
def lower(_: Any, a: Any, b: Any) -> Any:
    def build(builder: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), a, b)

    return lanes(lanes, lanes), by_register(build)


@intrinsic
def total(_: Any, values: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: list) -> Any:
        vector = reduce(builder.fadd, cgutils.unpack_tuple(builder, arguments[0]))
        a, b, c, d = (builder.extract_element(vector, ir.IntType(32)(lane)) for lane in range(EACH))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(lanes), generate
