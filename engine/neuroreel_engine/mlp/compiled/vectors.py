"""Compiles plain NumPy expressions to SIMD instructions.

A function is called once, at compile time, with `Vector`s in place of arrays. Each operation on
them writes one of LLVM's portable vector instructions.
"""

# Numba's code generation has no type annotations.
# mypy: allow-untyped-calls

from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
# An activation is a long chain of steps that each wait for the last, so `elementwise` takes several
# registers at once. The processor then works on one while the others wait.
RUN = 4 * LANES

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
    """Float32 numbers that fill one register, or a few."""

    builder: ir.IRBuilder
    value: Any

    __add__ = __radd__ = _operator("fadd")
    __sub__, __rsub__ = _operator("fsub"), _operator("fsub", reflected=True)
    __mul__ = __rmul__ = _operator("fmul")
    __truediv__, __rtruediv__ = _operator("fdiv"), _operator("fdiv", reflected=True)

    @classmethod
    def zeros(cls, builder: ir.IRBuilder, count: int = LANES) -> "Vector":
        return cls(builder, _floats(count)(None))

    def __len__(self) -> int:
        return len(self.value.type)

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
            value = self.value.type([float(value)] * len(self))
        return Vector(self.builder, value)

    def call(self, name: str) -> "Vector":
        name = f"{name}.v{len(self)}f32"
        return self.wrap(_call(self.builder, name, self.value.type, [self.value]))

    def if_below(self, bound: Any, then: Any, otherwise: Any) -> "Vector":
        """Choose `then` in the lanes that are below `bound`. NaN is never below."""
        below = self.builder.fcmp_ordered("<", self.value, self.wrap(bound).value)
        choices = self.wrap(then).value, self.wrap(otherwise).value
        return self.wrap(self.builder.select(below, *choices))

    def power_of_two(self) -> "Vector":
        """Return 2 to the power of these whole numbers, by writing them into the exponent bits."""
        shifts = _integers([23] * len(self))
        low_bits = self.builder.bitcast((self + (2**23 + 127)).value, shifts.type)
        return self.wrap(self.builder.bitcast(self.builder.shl(low_bits, shifts), self.value.type))

    def shuffle(self, other: "Vector", lanes: list[int]) -> "Vector":
        return self.wrap(self.builder.shuffle_vector(self.value, other.value, _integers(lanes)))


def _integers(numbers: list[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(numbers))(numbers)


@dataclass(frozen=True)
class Address:
    """A place in an array of float32."""

    builder: ir.IRBuilder
    pointer: Any

    def at(self, index: Any, stride: Any = 1) -> "Address":
        """Move on by index × stride numbers. Each is a Python or a compiled integer."""
        distance = self.builder.mul(integer(index), integer(stride))
        return Address(self.builder, self.builder.gep(self.pointer, [distance]))

    def load(self, count: int = LANES) -> Vector:
        return Vector(self.builder, self.builder.load(self._of_vector(count), align=4))

    def load_first(self, count: Any) -> Vector:
        """Read at most `count` numbers, and no memory past them. The other lanes are 0."""
        builder, zeros = self.builder, Vector.zeros(self.builder).value
        counts = _broadcast(builder, builder.sitofp(count, ir.FloatType()), LANES).value
        wanted = builder.fcmp_ordered("<", zeros.type([*map(float, range(LANES))]), counts)
        arguments = [self._of_vector(LANES), cgutils.int32_t(4), wanted, zeros]
        return Vector(builder, _call(builder, f"masked.load.v{LANES}f32.p0", zeros.type, arguments))

    def prefetch(self) -> None:
        """Ask for this place to be brought into the cache. It need not exist."""
        hints = map(cgutils.int32_t, (0, 3, 1))  # It will be read, is wanted close by, and is data.
        _call(self.builder, "prefetch.p0", ir.VoidType(), [self.pointer, *hints])

    def store(self, vector: Vector) -> None:
        self.builder.store(vector.value, self._of_vector(len(vector)), align=4)

    def broadcast(self) -> Vector:
        return _broadcast(self.builder, self.builder.load(self.pointer), LANES)

    def _of_vector(self, count: int) -> Any:
        return self.builder.bitcast(self.pointer, _floats(count).as_pointer())


def variable(start: Vector) -> Address:
    """Return a place for a vector that changes in a loop. LLVM keeps it in a register."""
    return Address(start.builder, cgutils.alloca_once_value(start.builder, start.value))


def padded(count: Any, unit: int = LANES) -> Any:
    """Round up to a multiple of `unit`."""
    return -(-count // unit) * unit


def _call(builder: ir.IRBuilder, name: str, result: Any, arguments: list[Any]) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, arguments)


def _floats(count: int) -> Any:
    return ir.VectorType(ir.FloatType(), count)


def _broadcast(builder: ir.IRBuilder, number: Any, count: int) -> Vector:
    zeros = Vector.zeros(builder, count)
    first = zeros.wrap(builder.insert_element(zeros.value, number, cgutils.int32_t(0)))
    return first.shuffle(first, [0] * count)


@contextmanager
def loop(builder: ir.IRBuilder, stop: Any, step: int = 1) -> Iterator[Any]:
    """Write a loop from 0 to `stop`, which must be above 0. It yields the index.

    LLVM is told not to unroll it: most of these loops are so short that getting ready for an
    unrolled one would cost more than their work.
    """
    before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    index = builder.phi(cgutils.intp_t)
    index.add_incoming(integer(0), before)
    yield index
    following = builder.add(index, integer(step), flags=["nsw"])
    index.add_incoming(following, builder.block)
    branch = builder.cbranch(builder.icmp_signed("<", following, stop), body, after)
    # A loop's hints must start with themselves, which `add_metadata` cannot write.
    hints = ir.MDValue(builder.module, [], str(len(builder.module.metadata)))
    hints.operands = hints, builder.module.add_metadata(["llvm.loop.unroll.disable"])
    branch.set_metadata("llvm.loop", hints)
    builder.position_at_end(after)


def integer(number: Any) -> Any:
    return cgutils.intp_t(number) if isinstance(number, int) else number


@intrinsic
def data_pointer(_: Any, array: Any) -> Any:
    """Return a bare pointer to an array's numbers, which costs no reference counting."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


def elementwise(*functions: Callable[..., tuple[Any, ...]]) -> Any:
    """Make a loop for Numba code: `run(choice, buffer, count, inputs, outputs)`.

    It runs `functions[choice]` over `count` numbers, rounded up to a multiple of `RUN`. `outputs`
    is a tuple of offsets into `buffer`. `inputs` holds such offsets too, or float32 constants.
    """

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> None:
        choice, pointer, count, inputs, outputs = arguments
        sources, targets = (cgutils.unpack_tuple(builder, row) for row in (inputs, outputs))
        for index, function in enumerate(functions):
            with (
                builder.if_then(builder.icmp_signed("==", choice, choice.type(index))),
                loop(builder, count, RUN) as position,
            ):
                here = Address(builder, pointer).at(position)
                operands = [
                    _broadcast(builder, source, RUN)
                    if source.type == ir.FloatType()
                    else here.at(source).load(RUN)
                    for source in sources
                ]
                for target, result in zip(targets, function(*operands), strict=False):
                    here.at(target).store(operands[0].wrap(result))

    @intrinsic
    def run(_: Any, choice: Any, buffer: Any, count: Any, inputs: Any, outputs: Any) -> Any:
        return types.none(types.intp, buffer, types.intp, inputs, outputs), generate

    return run
