"""Compiles plain NumPy expressions to SIMD instructions.

A function is called once, at compile time, with `Vector`s in place of arrays. Each operation on
them writes one of LLVM's portable vector instructions.
"""

# Numba's code generation has no type annotations.
# mypy: allow-untyped-calls

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target

from neuroreel_engine.mlp.compiled.approximations import APPROXIMATIONS

_, _, _CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()
# How many float32 fit in a register: 16 with AVX-512, 8 with AVX2. Where registers are narrower, as
# on ARM, LLVM splits each vector of 8 over several of them.
LANES = 16 if "+avx512f" in _CPU_FEATURES else 8

FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)

# Callers leave out an intrinsic's first argument, which Numba's own annotation does not know.
intrinsic: Callable[..., Any] = extending.intrinsic


def _operator(instruction: str, reflected: bool = False) -> Callable[["Vector", Any], "Vector"]:
    def apply(self: "Vector", other: Any) -> "Vector":
        operands = [self.value, self.wrap(other).value][:: -1 if reflected else 1]
        # "contract" lets a product and a sum fuse. Nothing is reordered, and NaN stays NaN.
        return self.wrap(getattr(self.builder, instruction)(*operands, flags=["contract"]))

    return apply


@dataclass(frozen=True)
class Vector:
    """`LANES` float32 numbers in a register."""

    builder: ir.IRBuilder
    value: Any = None

    __add__ = __radd__ = _operator("fadd")
    __sub__, __rsub__ = _operator("fsub"), _operator("fsub", reflected=True)
    __mul__ = __rmul__ = _operator("fmul")
    __truediv__, __rtruediv__ = _operator("fdiv"), _operator("fdiv", reflected=True)

    def __neg__(self) -> "Vector":
        return self.wrap(self.builder.fneg(self.value))

    def __abs__(self) -> "Vector":
        return self.call("fabs")

    def __array_ufunc__(self, ufunc: np.ufunc, _: str, *operands: Any) -> Any:
        return APPROXIMATIONS[ufunc](*map(self.wrap, operands))

    def wrap(self, value: Any) -> "Vector":
        """Turn a Python number or an instruction's result into a `Vector`."""
        if isinstance(value, Vector):
            return value
        if isinstance(value, int | float):
            value = FLOATS([float(value)] * LANES)
        return Vector(self.builder, value)

    def call(self, name: str) -> "Vector":
        signature = ir.FunctionType(FLOATS, [FLOATS])
        name = f"llvm.{name}.v{LANES}f32"
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.wrap(self.builder.call(function, [self.value]))

    def if_below(self, bound: Any, then: Any, otherwise: Any) -> "Vector":
        """Choose `then` in the lanes that are below `bound`. NaN is never below."""
        below = self.builder.fcmp_ordered("<", self.value, self.wrap(bound).value)
        choices = self.wrap(then).value, self.wrap(otherwise).value
        return self.wrap(self.builder.select(below, *choices))

    def power_of_two(self) -> "Vector":
        """Return 2 to the power of these whole numbers, by writing them into the exponent bits."""
        low_bits = self.builder.bitcast((self + (2**23 + 127)).value, INTEGERS)
        exponent = self.builder.shl(low_bits, INTEGERS([23] * LANES))
        return self.wrap(self.builder.bitcast(exponent, FLOATS))

    def shuffle(self, other: "Vector", lanes: list[int]) -> "Vector":
        return self.wrap(self.builder.shuffle_vector(self.value, other.value, INTEGERS(lanes)))


@dataclass(frozen=True)
class Address:
    """A place in an array of float32."""

    builder: ir.IRBuilder
    pointer: Any

    def at(self, index: Any, stride: Any = 1) -> "Address":
        """Move on by index × stride numbers. Each is a Python or a compiled integer."""
        factors = [cgutils.intp_t(n) if isinstance(n, int) else n for n in (index, stride)]
        return Address(self.builder, self.builder.gep(self.pointer, [self.builder.mul(*factors)]))

    def load(self) -> Vector:
        return Vector(self.builder, self.builder.load(self._of_vector(), align=4))

    def store(self, vector: Any) -> None:
        self.builder.store(Vector(self.builder).wrap(vector).value, self._of_vector(), align=4)

    def broadcast(self) -> Vector:
        return _broadcast(self.builder, self.builder.load(self.pointer))

    def _of_vector(self) -> Any:
        return self.builder.bitcast(self.pointer, FLOATS.as_pointer())


def _broadcast(builder: ir.IRBuilder, number: Any) -> Vector:
    first = Vector(builder, builder.insert_element(FLOATS(None), number, cgutils.int32_t(0)))
    return first.shuffle(first, [0] * LANES)


@intrinsic
def data_pointer(_: Any, array: Any) -> Any:
    """Return a bare pointer to an array's numbers, which costs no reference counting."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


def elementwise(*functions: Callable[..., tuple[Any, ...]]) -> Any:
    """Make a loop for Numba code: `loop(choice, buffer, count, inputs, outputs)`.

    It runs `functions[choice]` over `count` numbers, a multiple of `LANES`. `outputs` is a tuple
    of offsets into `buffer`. `inputs` holds such offsets too, or float32 constants.
    """

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> None:
        choice, pointer, count, inputs, outputs = arguments
        sources, targets = (cgutils.unpack_tuple(builder, row) for row in (inputs, outputs))
        zero, step = cgutils.intp_t(0), cgutils.intp_t(LANES)
        for index, function in enumerate(functions):
            with (
                builder.if_then(builder.icmp_signed("==", choice, choice.type(index))),
                cgutils.for_range_slice(builder, zero, count, step) as (position, _),
            ):
                here = Address(builder, pointer).at(position)
                operands = [
                    _broadcast(builder, source)
                    if source.type == FLOATS.element
                    else here.at(source).load()
                    for source in sources
                ]
                for target, result in zip(targets, function(*operands), strict=False):
                    here.at(target).store(result)

    @intrinsic
    def loop(_: Any, choice: Any, buffer: Any, count: Any, inputs: Any, outputs: Any) -> Any:
        return types.none(types.intp, buffer, types.intp, inputs, outputs), generate

    return loop
