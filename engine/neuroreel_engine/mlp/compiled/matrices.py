"""Matrix products and transposes.

A call to BLAS costs more than a small layer's whole product, so products are made here, a tile
of registers at a time.

A matrix is cut into strips of `LANES` columns, which lie one after another in a buffer. So its rows
are always one vector apart, and finding those of a tile costs nothing. A matrix is given as
(offset, the number of rows in a strip). No size may be 0.
"""

# Numba's code generation has no type annotations.
# mypy: allow-untyped-calls

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from neuroreel_engine.mlp.compiled.vectors import (
    LANES,
    Address,
    Vector,
    integer,
    intrinsic,
    loop,
    variable,
)

# The rows of a tile, by its number of strips. A whole tile has at least eight sums, so that none
# waits for its last term, and they fit in the registers: 16 with AVX2, and 32 with AVX-512.
TILE_ROWS = {1: 10, 2: 6 if LANES == 8 else 8}
TRANSPOSED_TILE_ROWS = {1: 8, 2: LANES // 2}  # These divide `LANES`, to stay in one strip of aᵀ.
STRIPS_AHEAD = 4
MATRIX, SHAPE = types.UniTuple(types.intp, 2), types.UniTuple(types.intp, 3)


class _Matrix:
    def __init__(self, builder: ir.IRBuilder, buffer: Any, matrix: Any) -> None:
        offset, rows = cgutils.unpack_tuple(builder, matrix)
        self.start = Address(builder, buffer).at(offset)
        self.strip_size = builder.mul(rows, integer(LANES))

    def vector(self, row: Any, strip: Any) -> Address:
        return self.start.at(strip, self.strip_size).at(row, LANES)

    def number(self, row: Any, column: Any) -> Address:
        builder, lanes = self.start.builder, integer(LANES)
        return self.vector(row, builder.udiv(column, lanes)).at(builder.urem(column, lanes))


def _pieces(builder: ir.IRBuilder, total: Any, most: int) -> Iterator[tuple[Any, int]]:
    """Write a loop over pieces of `most`, and then the rest. Yields (start, size) for each size."""
    with loop(builder, total, most) as start:
        whole, after = builder.append_basic_block(), builder.append_basic_block()
        sizes = builder.switch(builder.sub(total, start), whole)
        for size in range(most, 0, -1):
            block = whole if size == most else builder.append_basic_block()
            sizes.add_case(integer(size), block)
            builder.position_at_end(block)
            yield start, size
            builder.branch(after)
        builder.position_at_end(after)


def multiplier(finish: Callable[[Vector, Vector], Vector], transposed: bool = False) -> Any:
    """Make a product for Numba code: `multiply(buffer, (rows, depth, strips), a, b, c, out)`.

    It sets out = finish(a · b, c), with aᵀ for a if `transposed`. If `c` has one row, all share it.
    """

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> None:
        buffer, shape, *matrices = arguments
        rows, depth, strips = cgutils.unpack_tuple(builder, shape)
        a, b, c, out = (_Matrix(builder, buffer, matrix) for matrix in matrices)
        shared = builder.icmp_signed("==", c.strip_size, integer(LANES))
        c_step = builder.select(shared, integer(0), integer(LANES))

        def tile(top: Any, height: int, left: Any, width: int) -> None:
            cells = product(range(height), range(width))
            sums = {cell: variable(Vector.zeros(builder)) for cell in cells}
            with loop(builder, depth) as k:
                column, step = (a.number(k, top), 1) if transposed else (a.number(top, k), LANES)
                # The processor does not foresee the jump to the next strip of a large matrix.
                if not transposed and (width, height) == (2, TILE_ROWS[2]):
                    lane = builder.urem(k, integer(LANES))
                    column.at(STRIPS_AHEAD, a.strip_size).at(lane, height - 1).prefetch()
                for (i, j), total in sums.items():
                    factor = b.vector(k, left).at(j, b.strip_size).load()
                    total.store(column.at(i, step).broadcast() * factor + total.load())
            for (i, j), total in sums.items():
                other = c.vector(0, left).at(j, c.strip_size).at(top, c_step).at(i, c_step)
                place = out.vector(top, left).at(j, out.strip_size).at(i, LANES)
                place.store(finish(total.load(), other.load()))

        heights = TRANSPOSED_TILE_ROWS if transposed else TILE_ROWS
        for left, width in _pieces(builder, strips, max(heights)):
            for top, height in _pieces(builder, rows, heights[width]):
                tile(top, height, left, width)

    @intrinsic
    def multiply(_: Any, buffer: Any, shape: Any, a: Any, b: Any, c: Any, out: Any) -> Any:
        return types.none(buffer, SHAPE, MATRIX, MATRIX, MATRIX, MATRIX), generate

    return multiply


@intrinsic
def sum_rows(_: Any, buffer: Any, rows: Any, source: Any, target: Any) -> Any:
    """Add up the rows of the strip at one offset, into the vector at another."""

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> None:
        buffer, rows, source, target = arguments
        origin, total = Address(builder, buffer), variable(Vector.zeros(builder))
        for top, height in _pieces(builder, rows, TILE_ROWS[1]):
            terms = [origin.at(source).at(top, LANES).at(i, LANES).load() for i in range(height)]
            total.store(sum([*terms[1:], total.load()], terms[0]))
        origin.at(target).store(total.load())

    return types.none(buffer, types.intp, types.intp, types.intp), generate


@intrinsic
def set_row(_: Any, buffer: Any, matrix: Any, row: Any, table: Any, source: Any) -> Any:
    """Copy row `source` of an ordinary array into a row of a matrix."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> None:
        buffer, matrix, row, array, source = arguments
        array = context.make_array(table)(context, builder, array)
        columns, target = builder.extract_value(array.shape, 1), _Matrix(builder, buffer, matrix)
        with loop(builder, columns, LANES) as left:
            numbers = Address(builder, array.data).at(source, columns).at(left)
            target.number(row, left).store(numbers.load_first(builder.sub(columns, left)))

    return types.none(buffer, MATRIX, types.intp, types.float32[:, ::1], types.intp), generate


@intrinsic
def transpose_square(_: Any, buffer: Any, source: Any, target: Any) -> Any:
    """Transpose `LANES` rows of a strip, from one offset to another."""

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> None:
        source, target = (Address(builder, arguments[0]).at(offset) for offset in arguments[1:])
        rows, side = [source.at(i, LANES).load() for i in range(LANES)], LANES
        # Swap the top right and bottom left quarters, then those of each quarter, and so on.
        while side := side // 2:
            upper = [j - side + LANES if j & side else j for j in range(LANES)]
            lower = [j + side for j in upper]
            rows = [
                rows[i & ~side].shuffle(rows[i | side], lower if i & side else upper)
                for i in range(LANES)
            ]
        for i, row in enumerate(rows):
            target.at(i, LANES).store(row)

    return types.none(buffer, types.intp, types.intp), generate
